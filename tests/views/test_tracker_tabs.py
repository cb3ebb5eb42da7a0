"""The Review and Issues tabs, with the real gh."""

import re

import pytest
from playwright.sync_api import expect

from support.repos import Repo
from support.trackers import GitHub


@pytest.fixture
def shop(board, request):
    """No session has run in it. The sidecar remembers a repository by its name, so each test has its own."""
    name = re.sub(r"\W", "", request.node.name)[-20:]
    clone = Repo.create(board.root / name, {"web/a": "a"})
    with GitHub(board) as github:
        yield github.host(clone, f"acme/{name}"), str(clone.path / "web")
    github.program.unlink()
    board.call("window/update", focused=False)


def open_tab(view, name):
    view.main.get_by_role("tab", name=name).click()


def card(view, title):
    return view.main.get_by_role("article", name=re.compile(title))


def test_the_windows_own_repository_is_listed_once_it_is_trusted(show, board, shop):
    hosted, folder = shop
    hosted.pull("Cache the lookup", "cache", "SUCCESS")
    board.call("window/update", focused=True, folders=[folder], trusted=False)
    view = show("board", folder=folder, trusted=False)
    open_tab(view, "Review")
    expect(view.main.get_by_role("button", name="Manage Trust")).to_be_visible()
    board.call("window/update", focused=True, folders=[folder], trusted=True)
    view.set_window_state(trusted=True)
    expect(card(view, "Cache the lookup")).to_be_visible()
    expect(view.main.locator(".project")).to_contain_text(hosted.slug.removeprefix("acme/"))


def test_a_peek_and_the_scroll_outlive_a_tab_switch_and_a_reload(show, board, shop):
    hosted, folder = shop
    for number in range(1, 31):
        hosted.issue(f"Ticket {number}.", "The cart is empty")
    board.call("window/update", focused=True, folders=[folder])
    view = show("board")
    open_tab(view, "Issues")
    card(view, r"Ticket 5\.").get_by_role("button", name="Ticket 5.").click()
    peek = card(view, r"Ticket 5\.").get_by_text("The cart is empty")
    expect(peek).to_be_in_viewport()

    open_tab(view, "Review")
    open_tab(view, "Issues")
    expect(peek).to_be_in_viewport()
    view.load()
    expect(peek).to_be_in_viewport()


def test_a_merges_undo_goes_with_its_time_though_the_sidecar_is_silent(show, board, shop):
    hosted, folder = shop
    number = hosted.pull("Cache the lookup", "cache", "SUCCESS")
    board.call("window/update", focused=True, folders=[folder])
    view = show("board")
    open_tab(view, "Review")
    expect(card(view, "Cache")).to_contain_text("Ready")
    head = hosted.bare.git("rev-parse", "main")
    merging = board.popen("prs", "merge", number, "--head", head, "--project", folder)
    expect(card(view, "Cache").get_by_role("button", name="Undo")).to_be_visible()
    view.set_window_state(connection={"state": "reconnecting"})
    expect(card(view, "Cache").get_by_role("status")).to_have_text("Merging…")
    merging.communicate()


@pytest.mark.parametrize(("tab", "button"), [("Review", "Fix"), ("Issues", "Start")])
def test_a_card_says_that_its_agent_is_starting_and_starts_no_second(show, board, shop, tab, button):
    hosted, folder = shop
    hosted.pull("Cache the lookup", "cache", "FAILURE")
    hosted.issue("Cache the cart")
    board.call("window/update", focused=True, folders=[folder])
    view = show("board")
    open_tab(view, tab)
    view.paused_replies = []
    start, status = (
        card(view, "Cache").get_by_role("button", name=button),
        card(view, "Cache").get_by_role("status"),
    )
    start.click()
    expect(status).to_have_text("Starting an agent…")
    start.dispatch_event("click")
    view.release()
    expect(status).to_have_count(0)
    expect(start).to_be_enabled()
    assert [each[0] for each in view.requests].count("run") == 1


def test_failed_checks_and_workflow_runs_are_listed(show, board, shop):
    hosted, folder = shop
    hosted.pull("Fix the login", "fix/login", "FAILURE")
    for run in (("CI", "main", "success"), ("CI", "fix/login", "failure"), ("Deploy", "main", None)):
        hosted.run(*run)
    board.call("window/update", focused=True, folders=[folder])
    view = show("board")
    open_tab(view, "Review")
    expect(card(view, "Fix the login")).to_contain_text("Failed: unit tests")
    expect(view.main.locator(".run")).to_have_count(3)


def test_the_filter_takes_a_row_away_even_under_the_pointer(show, board, shop):
    hosted, folder = shop
    hosted.pull("Cache the lookup", "cache", "SUCCESS")
    hosted.pull("Fix the login", "fix/login", "FAILURE")
    board.call("window/update", focused=True, folders=[folder])
    view = show("board")
    open_tab(view, "Review")
    view.main.get_by_role("button", name="Filter").click()
    card(view, "Cache").hover()
    view.main.get_by_role("searchbox").fill("LOGIN fix")
    expect(view.main.get_by_role("article")).to_have_text([re.compile("Fix the login")])


def test_a_tickets_markdown_is_drawn_and_its_html_stays_text(show, board, shop):
    hosted, folder = shop
    hosted.issue("The cart forgets", "It is **empty** <img src=x>", ["bug"], ["Here too"])
    board.call("window/update", focused=True, folders=[folder])
    view = show("board")
    open_tab(view, "Issues")
    card(view, "The cart").get_by_role("button", name="The cart").click()
    expect(card(view, "The cart").locator(".peeked")).to_contain_text("It is empty <img src=x>")
