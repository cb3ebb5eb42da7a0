"""An error names titles, offers a button, and appears where the action was taken."""

import shutil

import pytest
from playwright.sync_api import expect

from support.board import eventually

pytestmark = pytest.mark.editor


def reply_to(window, board, program, text):
    """Returns the Session view."""
    program.report("idle")
    board.wait(program.id, "idle")
    window.inspect(program.id)
    view = window.session
    view.get_by_role("textbox", name="Reply").fill(text)
    view.get_by_role("textbox", name="Reply").press("Enter")
    return view


def test_a_refused_reply_is_explained_above_the_box(window, board, programs):
    view = reply_to(window, board, programs("quizzer"), "two\nlines")
    alert = view.locator(".failure:has(+ .reply)")
    expect(alert).to_contain_text("“quizzer” takes no pastes")
    assert window.toast("takes no pastes").count() == 0
    view.get_by_role("textbox", name="Reply").fill("")
    window.inspect(board.extra("another").id)
    expect(view.locator(".failure")).to_have_count(0)


def test_a_held_answer_that_is_refused_is_explained_in_the_view(editor, window, board, programs):
    editor.configure({"callboard.undoAnswers": True})
    program = programs("quizzer")
    program.report("blocked", "Which branch?")
    board.ask(program.id)
    window.inspect(program.id)
    view = window.session
    view.get_by_label("Type an answer").fill("two\nlines")
    view.get_by_role("button", name="Submit").click()
    expect(view.locator(".failure")).to_contain_text("Your answer to “quizzer”")
    assert window.toast("Your answer to").count() == 0
    view.get_by_label("Type an answer").clear()


def test_a_reply_that_may_not_have_arrived_can_be_had_back(window, board, programs):
    view = reply_to(window, board, programs("silent"), "are you there")
    expect(view.locator(".failure")).to_contain_text("no sign of taking it")
    view.get_by_role("button", name="Copy the Prompt").click()
    eventually(lambda: window.page.evaluate("navigator.clipboard.readText()") == "are you there")


@pytest.mark.parametrize("way", ["icon", "menu"])
def test_a_failure_of_a_cards_action_is_on_that_card(window, board, way):
    (folder := board.root / f"gone-{way}").mkdir()
    board.extra("bystander")
    session = board.extra("homeless", folder).id
    board.call("stop", session=session)
    shutil.rmtree(folder)
    expect(window.card(session)).to_have_attribute("data-state", "ended")
    if way == "icon":
        window.use_tool(session, "Resume")
    else:
        window.use_menu(session, "Resume…")
    alert = window.card(session).get_by_role("alert")
    expect(alert).to_contain_text("is gone")
    assert "callboard" not in alert.inner_text()
    assert window.toast("is gone").count() == 0


def test_a_failure_of_the_palette_is_a_notification_with_a_button(window, board):
    window.run("Callboard: New Codex")
    window.toast("Can't find a program 'codex'").get_by_role("button", name="Run Doctor").click()
    expect(window.webview("doctor").get_by_role("region", name="Codex")).to_contain_text("Not installed")


def test_the_doctor_puts_what_is_broken_first_and_its_button_leads_to_the_cure(window, board):
    board.configure("[sessions]\nmax_live = 'many'\n")
    try:
        window.run("Callboard: Doctor")
        doctor = window.webview("doctor")
        expect(doctor.get_by_role("status")).to_have_text("config.toml needs mending.")
        first = doctor.get_by_role("region").first
        expect(first).to_contain_text("max_live")
        first.get_by_role("button", name="Open config.toml").click()
        expect(window.text).to_contain_text("'many'")
    finally:
        board.configure("")


def test_the_doctor_types_an_install_command_and_leaves_enter_to_the_person(window):
    window.run("Callboard: Doctor")
    codex = window.webview("doctor").get_by_role("region", name="Codex")
    command = codex.locator("code").inner_text()
    codex.get_by_role("button", name="Install…").click()
    terminal = window.page.locator(".part.panel .xterm-rows")
    expect(terminal).to_contain_text(command)
    window.page.locator(".part.panel .xterm-helper-textarea").press("Control+u")
    window.keyboard.type("echo $((6 * 7))\n")
    expect(terminal).to_contain_text("42")
    assert "not found" not in terminal.inner_text()
    window.run("Terminal: Kill All Terminals")
