"""A new session starts with what, and where, it is told to."""

import pytest
from playwright.sync_api import expect

from editor.test_palette import newcomer
from support.board import eventually
from support.repos import Repo

pytestmark = pytest.mark.editor


def start_shell(window, command):
    window.run(f"Callboard: {command}")
    window.choose("Start which agent", "Shell")


def test_a_key_starts_the_default_harness_with_its_usual_arguments(editor, window, board):
    editor.configure({"callboard.defaultHarness": "shell", "callboard.arguments": {"shell": ["-i"]}})
    window.keyboard.press("Control+k")
    window.keyboard.press("a")
    started = newcomer(board, set())
    assert (started["harness"], started["argv"][-1]) == ("shell", "-i")
    window.enter("echo first")


def test_a_session_starts_to_the_right_or_below_at_the_size_of_its_tab(window, board):
    known = {board.extra("first").id}
    window.open_tab(*known)
    window.expect_layout(["› first"])
    start_shell(window, "New Session to the Right…")
    assert newcomer(board, known)["cols"] < 70
    start_shell(window, "New Session Below…")
    assert newcomer(board, known)["rows"] < 30
    window.expect_layout(["› first"], ["$ Shell"], ["$ Shell"])


def test_a_quick_launch_slot_runs_its_command(editor, window, board):
    slot = {"label": "Greeter", "args": ["sh", "-c", "echo hello; cat"], "name": "greeter"}
    editor.configure({"callboard.quickLaunch": [slot]})
    window.run("Callboard: Quick Launch…")
    window.choose("Launch which", "1 Greeter")
    window.expect_layout(["› greeter"])
    expect(window.terminal).to_contain_text("hello")


def test_a_slot_that_is_refused_gives_its_prompt_back(editor, window):
    editor.configure({"callboard.quickLaunch": [{"hraness": "x", "prompt": "My own words"}]})
    window.run("Callboard: Quick Launch…")
    window.choose("Launch which", "1 Session")
    window.choose("Start which agent", "Shell")
    window.toast("unknown field `hraness`").get_by_role("button", name="Copy the Prompt").click()
    eventually(lambda: window.page.evaluate("navigator.clipboard.readText()") == "My own words", "the prompt")


def test_a_session_starts_in_the_project_that_is_picked(window, board):
    repository = Repo.create(board.root / "billing", {"a": "a"}).path
    known = {board.extra("other", repository).id}
    window.run("Callboard: New Session in Project…")
    window.choose("Start in which project", "billing")
    window.choose("Start which agent", "Shell")
    assert newcomer(board, known)["cwd"] == str(repository)


def test_the_explorers_menu_starts_a_session_in_its_folder(window, board):
    (window.folder / "docs").mkdir(exist_ok=True)
    window.run("View: Show Explorer")
    window.page.get_by_role("treeitem", name="docs").click(button="right")
    window.page.get_by_role("menuitem", name="New Session Here…").hover()
    window.keyboard.press("Enter")
    window.choose("Start which agent", "Shell")
    assert newcomer(board, set())["cwd"] == str(window.folder / "docs")


def test_a_tab_that_is_opened_to_the_side_moves_to_a_group_of_its_own(window, board):
    for name in ("first", "second"):
        board.call("open", session=board.extra(name).id)
    window.expect_layout(["› first", "› second"])
    window.run("Callboard: Open Terminal to the Side")
    window.choose("Open which session", "second")
    window.expect_layout(["› first"], ["› second"])


def test_a_terminal_profile_starts_a_session_in_the_panel(window, board):
    window.run("Create New Terminal (With Profile)")
    window.choose("Select the terminal profile", "Shell (Callboard)")
    board.call("type", session=newcomer(board, set())["id"], text="echo in the $((1+1))nd place\r")
    expect(window.page.locator(".part.panel .xterm-rows")).to_contain_text("in the 2nd place")
