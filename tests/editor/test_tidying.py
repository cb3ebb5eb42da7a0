"""Stopping, hiding and muting in the real editor, whose menus, notifications and themes take part."""

import colorsys
import itertools
import re

import pytest
from playwright.sync_api import expect

from support.board import eventually, stalled

pytestmark = pytest.mark.editor

# The settings' names for the themes that the editor starts with, today and before.
THEMES = (
    *("Light 2026", "Dark 2026", "Light Modern", "Default High Contrast"),
    *("Default High Contrast Light", "Dark Modern"),
)


def test_stop_is_offered_for_all_cards_and_its_undo_goes_with_its_time(window, board):
    live, ended = board.extra("live"), board.extra("ended")
    live.report("idle")
    board.call("stop", session=ended.id)
    window.card(live.id).locator("header").click()
    window.keyboard.press("Control+a")
    window.use_menu(ended.id, "Stop Sessions")
    expect(window.toast('Stopping "live"').get_by_role("button", name="Undo")).to_be_visible()
    board.wait(live.id, "ended")
    window.run("Notifications: Show Notifications")
    # The list may still have the notifications of earlier tests.
    listed = window.page.locator(".notifications-center")
    expect(listed).to_be_visible()
    expect(listed).not_to_contain_text("Stopping")
    window.run("Notifications: Hide Notifications")

    window.use_menu(ended.id, "Remove")
    expect(window.dialog).to_contain_text("Remove 2 ended sessions?")
    window.dialog.get_by_role("button", name="Remove").click()
    expect(window.board).to_contain_text("No sessions yet")


def test_no_notification_of_a_stop_covers_its_sessions_reply_box(window, board):
    shown = board.extra("shown")
    window.inspect(shown.id)
    window.use_menu(shown.id, "Stop Session")
    expect(window.session).to_contain_text(re.compile("Stopping in [1-4]|has ended"))
    assert window.toast("Stopping").count() == 0


def test_the_palette_undoes_a_stop_and_brings_the_tab_back(window, board, programs):
    program = programs("closed")
    program.report("idle")
    window.open_tab(program.id)
    expect(window.terminal).to_contain_text("ready")
    window.close_tab("closed")
    expect(window.toast('Stopping "closed"')).to_be_visible()
    board.call("stop", session=program.id, after=600)  # However long the palette takes.
    window.run("Callboard: Undo Stop")
    expect(window.terminal).to_contain_text("ready")
    expect(window.toast("Stopping")).to_have_count(0)
    assert board.show(program.id)["stopsAt"] is None


@pytest.mark.parametrize("item", ["Hide", "Remove"])
def test_after_a_card_goes_by_its_menu_the_keyboard_is_on_the_next(window, board, item):
    first, gone, following, last = (board.extra(name) for name in ("first", "gone", "following", "last"))
    if item == "Remove":
        for each in (last, following, gone, first):  # The latest to end is listed first.
            board.call("stop", session=each.id)
            expect(window.card(each.id)).to_contain_text("Stopped")
    window.use_menu(gone.id, item)
    expect(window.card(gone.id)).to_have_count(0)
    window.page.mouse.move(700, 400)
    expect(window.card(following.id)).to_be_focused()
    window.keyboard.press("ArrowDown")
    expect(window.card(last.id)).to_be_focused()


def test_the_selection_the_search_and_the_sign_of_a_mute_outlive_a_reload(window, board):
    in_front, selected = board.extra("in front"), board.extra("chosen")
    window.open_tab(in_front.id)
    expect(window.tab("in front")).to_be_visible()
    window.inspect(selected.id)
    window.board.get_by_role("button", name="Filter").click()
    window.keyboard.type("chos")
    expect(window.card(in_front.id)).to_have_count(0)
    board.call("mute", minutes=60)
    mute = window.page.locator('[id="callboard.callboard.mute"]')
    try:
        expect(mute).to_contain_text("Muted until")
        window.reload()
        expect(window.tab("in front")).to_be_visible()
        expect(mute).to_contain_text("Muted until")
        expect(window.board.get_by_role("searchbox")).to_have_value("chos")
        expect(window.session.get_by_role("heading", level=1)).to_have_text("chosen")
        board.call("mute", minutes=0.01)
        expect(mute).to_be_hidden()
    finally:
        board.call("mute", off=True)
        window.board.get_by_role("button", name="Filter").click()


def test_a_reply_that_is_sent_while_its_view_is_hidden_leaves_no_draft(window, board):
    session = board.extra("listener")
    session.report("idle")
    window.inspect(session.id)
    reply = window.session.get_by_role("textbox", name="Reply")
    reply.fill("only once")
    with stalled(board.pid()):
        reply.press("Enter")
        expect(window.session.get_by_role("button", name="Send", exact=True)).to_be_disabled()
        window.run("View: Toggle Secondary Side Bar Visibility")
        expect(window.page.locator(".part.auxiliarybar")).to_be_hidden()
    board.wait_for_text(session.id, "only once")
    expect(window.session.get_by_role("textbox", name="Reply")).to_have_value("")


def test_the_three_colours_are_far_apart_in_each_default_theme(editor, window, board):
    for state in ("blocked", "working", "done"):
        board.extra(state).report(state, "Words")
    view = window.board

    def hue(tone):
        colour = view.locator(f"article .dot.{tone}").evaluate("dot => getComputedStyle(dot).backgroundColor")
        red, green, blue = map(int, re.fullmatch(r"rgb\((\d+), (\d+), (\d+)\)", colour).groups())
        return 360 * colorsys.rgb_to_hsv(red, green, blue)[0]

    for theme in THEMES:
        editor.configure({"workbench.colorTheme": theme})
        eventually(
            lambda theme=theme: view.evaluate("() => document.body.dataset.vscodeThemeId") == theme, theme
        )
        hues = [hue(tone) for tone in ("red", "yellow", "green")]
        assert 30 < hues[1] < 60, f"{theme}: Finished is not yellow"
        assert all(20 < abs(a - b) < 340 for a, b in itertools.combinations(hues, 2)), (theme, hues)
