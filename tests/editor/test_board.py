"""The Board: what it shows, how it is worked, and that it holds still."""

import re

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.editor


def test_an_empty_board_offers_what_is_installed_and_a_missing_harness_is_explained(window, board):
    expect(window.board.get_by_role("button", name="New Shell")).to_be_visible()
    expect(window.board.get_by_role("button", name="New Codex")).to_have_count(0)
    expect(window.board).to_contain_text("@openai/codex")

    window.run("Callboard: New Codex")
    expect(window.toast("@openai/codex")).to_be_visible()
    expect(window.tabs).to_have_count(0)

    window.run("Callboard: New Session…")
    window.pick("Shell")
    expect(window.tab("Shell")).to_be_visible()
    assert [session["harness"] for session in board.sessions()] == ["shell"]


def test_groups_count_fold_and_follow_the_arrows(window, board, puppets):
    asking, finished, working = (puppets(name) for name in ("asking", "finished", "working"))
    asking.report("blocked", "Deploy now?")
    finished.report("done", "All tests pass")
    working.report("working")
    headers = window.board.locator(".header")
    expect(headers).to_have_text(["Your move1", "Finished1", "app1"])
    expect(window.status).to_have_text("1 needs you · 1 finished · 1 working")
    expect(
        window.page.locator('.activitybar .action-item:has([aria-label^="Callboard"]) .badge')
    ).to_have_text("1")
    wait = window.card(asking.id).locator("time")
    expect(wait).not_to_have_text(wait.inner_text())
    expect(wait).to_have_text(re.compile(r"\d:\d\d"))

    window.run("Callboard: Next Ask")
    expect(window.card(asking.id)).to_be_focused()
    window.keyboard.press("ArrowLeft")
    window.keyboard.press("ArrowLeft")
    expect(window.card(asking.id)).to_have_count(0)
    expect(headers.first.locator(".dot.red")).to_be_visible()
    for key in ("ArrowRight", "ArrowDown", "ArrowDown", "ArrowDown", "Enter"):
        window.keyboard.press(key)
    expect(window.tabs).to_have_text([re.compile("finished")])
    expect(window.status).to_have_text("1 needs you · 1 working")


def test_nothing_moves_under_the_pointer(window, board, puppets):
    above, under = puppets("above"), puppets("under")
    card = window.card(under.id)
    card.hover()
    place = card.bounding_box()

    above.report("blocked", "A question that is long enough to make its card a good deal taller than it was")
    newcomer = puppets("newcomer")
    newcomer.report("blocked", "Me too?")
    expect(window.board.get_by_role("button", name="2 more need you")).to_be_visible()
    assert card.bounding_box() == place

    window.take_hands_off()
    expect(window.card(above.id, "move")).to_contain_text("good deal taller")
    expect(window.card(newcomer.id, "move")).to_be_visible()
    assert card.bounding_box() != place


def test_a_button_that_has_just_appeared_ignores_clicks_and_digits(window, board, puppets):
    puppet = puppets("asker")
    # From inside the page, since only there can a click be sure to come in the very first moment.
    window.card(puppet.id).evaluate("""card => new MutationObserver((_, observer) => {
        const button = card.querySelector('[data-digit="1"]');
        if (!button) return;
        observer.disconnect();
        button.click();
        card.dispatchEvent(new KeyboardEvent("keydown", {key: "1", bubbles: true}));
        card.dataset.hurried = true;
    }).observe(card, {childList: true, subtree: true})""")
    answer = board.declare(puppet.id, "Ship it?", "Too soon", "In good time")
    expect(window.card(puppet.id)).to_have_attribute("data-hurried", "true")
    window.card(puppet.id).get_by_role("button", name="In good time").click()
    assert "In good time" in answer.communicate()[0]


def test_a_clipped_detail_says_so_and_opens_in_full(window, board, puppets):
    puppet = puppets("wordy")
    detail = "a line of a very long script\n" * 1000 + "the last line"
    board.json("ask", "Run this?", "--session", puppet.id, "--choice", "Yes", "--detail", detail)
    card = window.card(puppet.id)
    expect(card).to_contain_text("Clipped")
    expect(card).not_to_contain_text("the last line")
    card.get_by_role("button", name="Show all").click()
    expect(card).to_contain_text("the last line")
    expect(card).not_to_contain_text("Clipped")


def test_typing_survives_updates_and_a_free_answer_arrives(window, board, puppets):
    asker, other = puppets("asker"), puppets("other")
    answer = board.declare(asker.id, "Which branch?")
    window.card(asker.id).get_by_role("textbox").click()
    window.keyboard.type("release 1")
    other.report("blocked", "And me?")
    expect(window.card(other.id)).to_contain_text("And me?")
    window.keyboard.type(".2")
    expect(window.card(asker.id).get_by_role("button", name="Submit")).to_be_enabled()
    window.keyboard.press("Enter")
    assert "release 1.2" in answer.communicate()[0]


def test_each_session_keeps_its_draft_through_a_refusal_and_a_hidden_view(window, board, puppets):
    first, second = puppets("first"), puppets("second")
    first.report("blocked", "A dialog is open")
    window.inspect(first.id)
    reply = window.session.get_by_role("textbox", name="Reply")
    reply.fill("a draft")
    reply.press("Enter")
    expect(window.toasts.filter(has=window.page.locator(".codicon-error"))).to_be_visible()

    window.card(second.id).locator("header").click()
    expect(window.session.get_by_role("heading", level=1)).to_have_text("second")
    expect(reply).to_have_value("")
    window.run("View: Toggle Secondary Side Bar Visibility")
    window.inspect(first.id)
    expect(window.session.get_by_role("textbox", name="Reply")).to_have_value("a draft")


def test_the_menu_mutes_stops_with_undo_and_removes(window, board, puppets):
    puppet = puppets("menu")
    puppet.report("idle")
    card = window.card(puppet.id)
    window.use_menu(puppet.id, "Mute Session")
    expect(card).to_contain_text("Muted")
    window.use_menu(puppet.id, "Unmute Session")
    expect(card).not_to_contain_text("Muted")

    window.use_menu(puppet.id, "Stop Session")
    card.get_by_role("button", name="Undo").click()
    expect(card).not_to_contain_text("Stopping")
    assert board.show(puppet.id)["state"] == "idle"

    puppet.report("working")
    expect(card).to_contain_text("Working")
    window.run("Callboard: Stop Session")
    window.pick("menu")
    window.page.get_by_role("dialog").get_by_role("button", name="Stop").click()
    expect(card).to_contain_text("Stopping in")

    board.json("stop", puppet.id)
    expect(card).to_have_attribute("data-state", "ended")
    window.use_menu(puppet.id, "Remove")
    expect(window.board).to_contain_text("No sessions yet")


def test_links_show_a_session_or_an_ask_and_a_bad_one_is_explained(window, board, puppets):
    linked, asking = puppets("linked"), puppets("asking")
    window.follow(f"session/{linked.id}")
    expect(window.terminal).to_contain_text("ready")
    expect(window.card(linked.id)).to_have_attribute("aria-current", "true")

    asking.report("blocked", "Look here")
    board.wait(asking.id, "asks")
    window.follow(f"ask/{board.json('asks')['asks'][0]['key']}")
    expect(window.card(asking.id)).to_be_focused()

    for link, complaint in {
        "session/nobody": "nobody",
        "ask/gone": "not open",
        "what/ever": "/session/ID",
    }.items():
        window.follow(link)
        expect(window.toast(complaint)).to_be_visible()
