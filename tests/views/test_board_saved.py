"""What was typed, chosen or opened on the Board is still there in its next page."""

import pytest
from playwright.sync_api import expect

from support.board import eventually
from support.pages import choose

pytestmark = pytest.mark.editor


def test_a_folded_group_stays_folded(show, board):
    view = show("board")
    session = board.extra("one")
    view.card(session.id).click()
    assert view.requested("select", session.id, True)
    view.main.locator(".header").click()
    view.load()
    expect(view.main.locator(".header")).to_have_attribute("aria-expanded", "false")
    expect(view.card(session.id)).to_have_count(0)


def titles(view):
    return view.main.locator("article > header .name")


def search(view, text):
    view.main.get_by_role("button", name="Filter").click()
    view.keyboard.type(text)


def test_the_search_outlives_next_ask_and_the_page_and_comes_back_without_the_keyboard(show, board):
    _, pear, _ = (board.extra(name) for name in ("apple", "pear", "plum"))
    view = show("board")
    search(view, "app")
    expect(titles(view)).to_have_text(["apple"])
    view.set_window_state(selected=pear.id)
    view.request_focus(on="session", id=pear.id)
    expect(view.card(pear.id)).to_be_focused()
    expect(view.main.get_by_role("searchbox")).to_have_value("app")
    view.load()
    expect(titles(view)).to_have_text(["apple"])
    expect(view.main.get_by_role("searchbox")).to_have_value("app")
    expect(view.main.get_by_role("searchbox")).not_to_be_focused()


def test_a_search_hides_no_ask_and_its_keys_go_to_what_it_found(show, board):
    early, late, apple, _ = (board.extra(name) for name in ("early", "late", "apple", "apricot"))
    early.report("blocked", "Before?")
    view = show("board")
    search(view, "ap")
    late.report("blocked", "After?")
    expect(titles(view)).to_have_text(["early", "late", "apple", "apricot"])
    view.keyboard.press("Enter")
    expect(view.card(apple.id)).to_be_focused()
    view.keyboard.press("Control+a")
    expect(view.main.locator("[data-picked] > header .name")).to_have_text(["apple", "apricot"])
    view.main.get_by_role("searchbox").fill("nothing")
    expect(view.main).to_contain_text("No session fits")
    expect(titles(view)).to_have_text(["early", "late"])


def test_picked_cards_and_the_settings_page_are_saved(show, board):
    one, _, three = (board.extra(name) for name in ("one", "two", "three"))
    view = show("board")
    for session in (one, three):
        view.card(session.id).click(modifiers=["Control"])
    choose(view.main, "Cards and Hosts…")
    view.load()
    view.main.get_by_role("button", name="Back to the Board").click()
    expect(view.main.locator("[data-picked] > header .name")).to_have_text(["one", "three"])


def test_the_list_comes_back_at_the_same_card_unless_an_ask_has_come_since(show, board):
    sessions = [board.extra(f"agent {number}") for number in range(45)]
    for session in sessions[:30]:
        session.report("working", "Words that take up two lines on the card, and so make it taller than most")
    view = show("board")
    expect(view.main.locator("article .lines")).to_have_count(30)
    card = view.card(sessions[32].id)
    view.keyboard.press("Shift")
    card.evaluate("card => card.scrollIntoView()")
    eventually(lambda: card.is_visible() and view.saved.get("view scroll"), "the position to be saved")
    top = card.bounding_box()["y"]
    view.load()
    eventually(lambda: abs(card.bounding_box()["y"] - top) < 2, "the same position")

    view.set_window_state(selected=sessions[20].id)
    view.request_focus(on="session", id=sessions[20].id)
    expect(view.card(sessions[20].id)).to_be_focused()
    view.main.locator(".list").evaluate("list => list.scrollTo(0, 0)")
    eventually(lambda: card.is_visible() and view.saved["view scroll"] == "", "the top to be saved")
    view.load()
    expect(view.card(sessions[0].id)).to_be_in_viewport()

    card.evaluate("card => card.scrollIntoView()")
    eventually(lambda: card.is_visible() and view.saved["view scroll"], "the position to be saved")
    sessions[40].report("blocked", "Look here")
    board.ask(sessions[40].id)
    view.load()
    expect(view.main.locator("article")).to_have_count(45)
    expect(view.card(sessions[40].id)).to_be_in_viewport()


def test_the_recap_comes_back_with_its_period_and_position(show, board):
    for number in range(8):
        session = board.extra(f"worker {number}")
        session.report("working")
        session.report("done", "Words")
        board.finishes(session.id)
    view = show("recap", width=900)
    view.page.set_viewport_size({"width": 900, "height": 200})
    view.main.get_by_role("button", name="7 days").click()
    row = view.main.locator("tbody tr").nth(4)
    row.evaluate("row => row.scrollIntoView()")
    eventually(lambda: row.is_visible() and view.saved.get("view recap scroll"), "the position to be saved")
    view.load()
    expect(view.main.get_by_role("button", name="7 days")).to_have_attribute("aria-pressed", "true")
    eventually(lambda: abs(row.bounding_box()["y"]) < 2, "the same position")
