"""However the editor copies or moves a session's tab, each result is alive, and the session runs on."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.editor


def type_in(group, program, word):
    expect(group.locator(".xterm-rows:visible")).to_contain_text("ready")
    group.locator(".xterm-helper-textarea").press_sequentially(word)
    program.wait_to_hear(word.encode())


def test_a_split_shows_the_session_twice_and_only_its_last_tab_counts_as_closing_it(window, board, programs):
    program = programs("twice")
    program.report("idle")
    window.open_tab(program.id)
    expect(window.terminal).to_contain_text("ready")
    window.run("View: Split Editor")
    window.expect_layout(["› twice"], ["› twice"])
    window.run("View: Split Editor Down")
    window.expect_layout(["› twice"], ["› twice"], ["› twice"])
    window.reload()
    window.expect_layout(["› twice"], ["› twice"], ["› twice"])
    for number, group in enumerate(window.groups.all()):
        type_in(group, program, f"group{number}")

    for left in (2, 1):
        window.tabs.first.click(button="middle")
        expect(window.tabs).to_have_count(left)
    type_in(window.groups.first, program, "last")
    assert board.show(program.id)["stopsAt"] is None
    expect(window.toasts).to_have_count(0)
    window.close_tab("twice")
    expect(window.toast("twice")).to_be_visible()


def test_a_tab_stays_alive_in_the_panel_and_back(window, board, programs):
    program = programs("moved")
    window.open_tab(program.id)
    type_in(window.groups.first, program, "first")
    window.run("Terminal: Move Terminal into Panel")
    type_in(window.page.locator(".part.panel"), program, "panel")
    window.run("Terminal: Move Terminal into Editor Area")
    window.expect_layout(["› moved"])
    type_in(window.groups.first, program, "back")
    assert board.show(program.id)["stopsAt"] is None


def test_a_tab_that_went_with_a_floating_window_opens_again(editor, window, board, programs):
    program = programs("floating")
    window.open_tab(program.id)
    expect(window.terminal).to_contain_text("ready")
    with editor.context.expect_page() as opened:
        window.run("View: Move Editor into New Window")
    type_in(opened.value, program, "afloat")
    with opened.value.expect_event("close"):
        opened.value.close(run_before_unload=True)
    window.open_tab(program.id)
    type_in(window.groups.first, program, "back")
    assert board.show(program.id)["stopsAt"] is None
