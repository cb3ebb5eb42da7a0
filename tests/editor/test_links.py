"""Links, and the verbs that reach the window from outside."""

import psutil
import pytest
from playwright.sync_api import expect

from support.board import eventually

pytestmark = pytest.mark.editor


def test_links_show_a_session_or_an_ask_and_answer_nothing(window, board, programs):
    def is_refused(link: str, message: str) -> None:
        window.follow(link)
        expect(window.toast(message)).to_be_visible()
        assert window.toast(message).locator(".notification-list-item-message a").count() == 0

    # Not all in a row, since the editor drops the fourth toast that comes within a second.
    is_refused("ask/long-gone", "That ask is no longer open")
    is_refused("session/nobody", "That session is no longer on the Board")
    program = programs("linked")
    window.follow(board.json("link", "linked")["link"])
    expect(window.terminal).to_contain_text("ready")

    key = board.json("ask", "Ship it?", "--session", program.id, "--choice", "Yes", "No")["key"]
    window.follow(board.json("link", "--ask", key)["link"] + "?choice=1")
    expect(window.card(program.id)).to_be_focused()
    assert board.ask(program.id)["key"] == key

    is_refused("answer/[x](command:workbench.action.quit)", "A link ends in")
    is_refused("new?p=e30x", "can't be read")


def test_a_link_that_would_start_something_shows_exactly_what_and_asks(window, board):
    command = "echo '<b>$(bug)</b> [a](command:b)' > 'from link'"
    link = board.json("link", "--new", "--harness", "shell", "--name", "linked", "--prompt", command)["link"]
    window.follow(link)
    expect(window.dialog).to_contain_text("A link asks to start Shell.")
    assert window.dialog.locator(".dialog-message-detail").inner_text() == (
        f"In: {window.folder}\nName: linked\n\nIt will run this command:\n\n{command}"
    )
    # It may come up while the person types.
    expect(window.dialog.get_by_role("button", name="Ignore")).to_be_focused()
    window.keyboard.press("Enter")
    expect(window.dialog).to_have_count(0)

    window.follow(link)
    expect(window.dialog).to_be_visible()
    assert board.sessions() == []
    window.dialog.get_by_role("button", name="Start").click()
    eventually((window.folder / "from link").exists, "the command to run")

    pid = board.json("stop", "linked")["session"]["pid"]
    window.follow(board.json("link", "--resume", "linked")["link"])
    expect(window.dialog).to_contain_text('A link asks to resume "linked".')
    assert board.show("linked")["state"] == "ended"
    window.dialog.get_by_role("button", name="Resume").click()
    window.expect_layout(["$ linked"])
    assert board.show("linked")["pid"] != pid


def test_a_shell_opens_children_splits_and_overlays_in_its_own_window(window, board):
    callboard = board.command[0]
    parent = board.start("shell", "--name", "parent")
    assert board.json("open", "parent")["windowName"] == window.folder.name
    window.enter(f"{callboard} start shell --name child")
    window.expect_layout(["$ parent"], ["$ child"])
    # The keyboard stays in the parent, while tabs come and go beside it.
    window.keyboard.type(f"{callboard} start shell --name second\n")
    window.expect_layout(["$ parent"], ["$ child", "$ second"])
    for verb in ("stop", "rm"):
        board.json(verb, "second")
    window.expect_layout(["$ parent"], ["$ child"])
    window.keyboard.type(f"{callboard} notify 'Half way' && {callboard} open child --split down\n")
    expect(window.card(parent)).to_contain_text("Half way")
    eventually(lambda: board.show("child")["rows"] < 30, "the child to fit its half")
    window.expect_layout(["$ parent"], ["$ child"])
    [shown] = board.json("tree")["windows"]
    tabs = [(tab["group"], tab["session"]["name"], tab["front"]) for tab in shown["tabs"]]
    assert tabs == [(1, "parent", False), (2, "child", True)]

    overlay = board.popen("overlay", "--", "sh", "-c", "echo Code?; read code; exit $code")
    expect(window.terminal).to_contain_text("Code?")
    window.keyboard.type("42\n")
    overlay.communicate(timeout=60)
    assert overlay.returncode == 42
    window.expect_layout(["$ parent"], ["$ child"])

    overlay = board.popen("overlay", "--", "cat")
    expect(window.tab("cat")).to_be_visible()
    window.close_tab("cat")
    window.dialog.get_by_role("button", name="Cancel").click()
    expect(window.tab("cat")).to_be_visible()
    assert overlay.poll() is None
    window.close_tab("cat")
    window.dialog.get_by_role("button", name="End").click()
    overlay.communicate(timeout=60)
    assert overlay.returncode > 128
    assert {row["name"] for row in board.sessions()} == {"parent", "child"}


def token_of(session: dict) -> dict[str, str]:
    return {"CALLBOARD_TOKEN": psutil.Process(session["pid"]).environ()["CALLBOARD_TOKEN"]}


def test_an_agents_open_leaves_the_keyboard_in_a_sidebar_or_in_its_terminal(window, board):
    token = token_of(board.json("open", board.extra("agent").id)["session"])
    child = board.start("--no-tab", "--name", "child", "--", "cat", env=token)

    def open_below() -> None:
        board.json("open", child, "--split", "down", env=token)
        window.expect_layout(["› agent"], ["› child"])
        upper, lower = (group.bounding_box() for group in window.groups.all())
        assert (upper["x"], upper["y"] < lower["y"]) == (lower["x"], True)

    window.board.get_by_role("button", name="Filter").click()
    open_below()
    window.keyboard.type("chi")
    expect(window.board.get_by_role("searchbox")).to_have_value("chi")
    window.keyboard.press("Escape")

    window.focus_terminal()
    open_below()
    window.keyboard.type("still here")
    expect(window.terminal).to_contain_text("still here")

    # A tab that is behind the one in use comes up beside it.
    window.run("View: Join All Editor Groups")
    window.tab("agent").click()
    window.expect_layout(["› agent", "› child"])
    board.json("open", child, env=token)
    window.expect_layout(["› agent"], ["› child"])
    window.keyboard.type(", and here")
    expect(window.terminal).to_contain_text("still here, and here")


def test_a_tab_goes_when_its_session_is_removed_before_it_could_attach(editor, window, board):
    token = token_of(board.json("open", board.start("shell", "--name", "parent"))["session"])
    debugger = editor.context.new_cdp_session(window.page)
    debugger.send("Debugger.enable")
    debugger.send("Debugger.pause")
    try:
        child = board.start("--", "cat", env=token)
        for verb in ("stop", "rm"):
            board.json(verb, child)
    finally:
        debugger.detach()
    # Tabs open in turn, so the child's has been made by the time that this returns.
    board.json("open", "parent")
    window.expect_layout(["$ parent"])
