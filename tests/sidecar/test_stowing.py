"""A screen at rest leaves memory, and nobody can tell."""

import pytest

from callboard.terminal.journal import Journal
from callboard.terminal.screen import checkpoint
from support import xterm
from support.board import eventually
from support.programs import Puppet, report

pytestmark = pytest.mark.slow

LINES = "".join(f"\x1b[3{number % 8}mline {number}\x1b[m\r\n" for number in range(500))
LIGHT = {"foreground": "#112233", "background": "#fafbfc"}


def saved_screen(board, puppet):
    """Once it has come to rest. One that may leave memory does so as it is saved."""
    file = board.callboard_home / "state" / "journals" / puppet.id / "checkpoint"
    eventually(lambda: file.exists() and file.stat().st_size > len(LINES) / 2, "its lines to be saved")
    board.feed.catch_up()
    return file


@pytest.mark.parametrize("engine", ["ghostty", "pyte"])
def test_it_comes_back_whole_for_output_for_a_viewer_and_for_an_upgrade(board, engine):
    board.env["CALLBOARD_SCREEN"] = engine
    board.configure("sessions.stow_minutes = 0.01")
    asking, themed, resting = Puppet(board), Puppet(board), Puppet(board)
    output, ask = f"\x1b[?2004h\x1b[?2031h\x1b]0;A title\a{LINES}", report("blocked", "Awake?")
    for puppet in (asking, themed, resting):
        puppet.say(output)
    asking.start_saying(ask[:20])
    _, _, file = (saved_screen(board, puppet) for puppet in (asking, themed, resting))

    asking.say(ask[20:])
    assert board.ask(asking.id)["text"] == "Awake?"
    viewer = board.viewer(themed.id, theme=LIGHT)
    shown, original = (
        xterm.show(each, 120, 32) for each in (bytes(viewer.output), b"ready\r\n" + output.encode())
    )
    assert shown == original
    themed.wait_to_hear(b"\x1b[?997;2n")

    board.json("restart")
    saved = Journal(file.parent, 120, 32, print).load_checkpoint()
    assert b"line 0" in checkpoint.decode(saved.screen).portable


def test_one_that_works_or_is_watched_stays_in_memory(board):
    board.configure("sessions.stow_minutes = 0.01")
    puppets = _, working, watched = Puppet(board), Puppet(board), Puppet(board)
    viewer = board.viewer(watched.id)
    working.say(report("working"))
    for puppet in puppets:
        puppet.say(LINES)
    for puppet in puppets:
        saved_screen(board, puppet).write_bytes(b"damaged")
    for puppet in puppets:
        board.text(puppet.id)
    was_read = ["damaged" in str(board.show(puppet.id)["card"]["warnings"]) for puppet in puppets]
    assert was_read == [True, False, False]
    viewer.close()
