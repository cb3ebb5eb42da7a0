"""Two windows on one sidecar. These tests stand together, since they then share the second window."""

import re
import time

import pytest
from playwright.sync_api import expect

from support.board import eventually, kill

pytestmark = pytest.mark.editor

# Attributes, cursor position and background. The status query is the one that tabs use for themselves.
QUERIES = "\x1b[c\x1b[6n\x1b]11;?\x07\x1b[5n"
REPLIES = re.compile(
    rb"\x1b\[\?[\d;]+c\x1b\[\d+;\d+R\x1b\]11;rgb:(..)../(..)../(..)..(?:\x07|\x1b\\)\x1b\[0n"
)


def background_told(program, board, *windows) -> str:
    """Ask the queries, check that each is answered exactly once, and return the background."""
    mark = f"asked {time.monotonic_ns()}"
    program.start_saying(f"{QUERIES}{mark}\r\n")
    # A tab that had seen the queries would reply before it drew the mark, and so before this key.
    heard = b""
    for window in windows:
        expect(window.terminal).to_contain_text(mark)
        window.focus_terminal()
        window.keyboard.press("x")
        heard += program.hear(b"x")[:-1]
    eventually(lambda: mark in board.text(program.id), "the mark")
    board.json("type", program.id, ".")
    heard += program.hear(b".")[:-1]
    replies = REPLIES.fullmatch(heard)
    assert replies, heard
    return "#" + b"".join(replies.groups()).decode()


def test_queries_get_one_reply_each_with_the_editors_own_background(editor, window, second, board, programs):
    editor.configure({"workbench.colorCustomizations": {"terminal.background": "#123456"}})
    program = programs("prober")

    window.open_tab(program.id)
    expect(window.terminal).to_contain_text("ready")
    assert background_told(program, board, window) == "#123456"

    second.open_tab(program.id)
    expect(second.terminal).to_contain_text("asked")
    assert background_told(program, board, window, second) == "#123456"

    editor.configure({"workbench.colorTheme": "Light Modern", "callboard.closingTab": "detach"})
    eventually(
        lambda: background_told(program, board, window, second) == "#ffffff", "the new theme's background"
    )

    window.close_tab("prober")
    second.close_tab("prober")
    assert background_told(program, board) == "#ffffff"

    window.open_tab(program.id)
    assert background_told(program, board, window) == "#ffffff"


def test_windows_and_tabs_reconnect_after_the_sidecar_is_killed(window, second, board, programs):
    program = programs("survivor")
    pid = board.show(program.id)["pid"]
    for each in (window, second):
        each.open_tab(program.id)
        expect(each.terminal).to_contain_text("ready")
    window.run("Callboard: Switch to Session…")
    expect(window.choices).to_contain_text([f"open in {second.folder.name}"])
    window.picker.press("Escape")

    kill(killed := board.pid())
    program.start_saying("said in the gap\r\n")
    program.report("done", "finished in the gap")

    for each, key in ((window, "a"), (second, "b")):
        expect(each.terminal).to_have_text("readysaid in the gap")
        expect(each.card(program.id)).to_contain_text("finished in the gap")
        each.focus_terminal()
        each.keyboard.press(key)
        assert program.hear(key.encode()) == key.encode()
    assert board.show(program.id)["pid"] == pid
    assert board.pid() not in (None, killed)


@pytest.mark.agents
def test_one_window_notifies_and_its_button_answers(window, second, board, claude):
    def toasts(text: str) -> list:
        return [toast for each in (window, second) for toast in each.toast(text).all()]

    board.json("send", claude, "do shell notified.txt")
    [toast, *_] = eventually(lambda: toasts("notified.txt"), "a notification")
    # Both windows have had the ask by now, and with it any notice.
    for each in (window, second):
        expect(each.status).to_contain_text("1 needs you")
    assert len(toasts("notified.txt")) == 1
    toast.get_by_role("button", name="Allow", exact=True).click()
    eventually((window.folder / "notified.txt").exists, "the approved command")
