"""A screen at rest leaves memory, and nobody can tell."""

import resource

import psutil
import pytest

from callboard.terminal.journal import read_checkpoint
from callboard.terminal.screen import checkpoint
from support import xterm
from support.board import eventually
from support.clients import RpcError
from support.programs import ScriptedProgram, report

pytestmark = pytest.mark.slow

LINES = "".join(f"\x1b[3{number % 8}mline {number}\x1b[m\r\n" for number in range(500))
SOON = "sessions.stow_minutes = 0.01"
LIGHT = {"foreground": "#112233", "background": "#fafbfc"}


def checkpoint_of(board, program):
    return board.callboard_home / "state" / "journals" / program.id / "checkpoint"


def are_unloaded(board, *programs):
    """The sidecar keeps a checkpoint open for as long as it is all there is."""
    opened = {file.path for file in psutil.Process(board.pid()).open_files()}
    return [str(checkpoint_of(board, program).resolve()) in opened for program in programs]


def unloaded_after(board, output, count):
    board.configure(SOON)
    programs = [ScriptedProgram(board) for _ in range(count)]
    for program in programs:
        program.say(output)
    eventually(lambda: all(are_unloaded(board, *programs)), "the screens to be unloaded")
    return programs


@pytest.mark.parametrize("engine", ["ghostty", "pyte"])
def test_it_comes_back_whole_for_output_for_a_viewer_and_for_an_upgrade(board, engine):
    board.env["CALLBOARD_SCREEN"] = engine
    output, ask = f"\x1b[?2004h\x1b[?2031h\x1b]0;A title\a{LINES}", report("blocked", "Awake?")
    asking, themed, resting = unloaded_after(board, output, 3)
    asking.start_saying("Asking: " + ask[:20])
    eventually(lambda: b"Asking: " in checkpoint_of(board, asking).read_bytes(), "its output to be saved")
    eventually(lambda: all(are_unloaded(board, asking)), "it to be unloaded in the middle of a report")

    asking.say(ask[20:])
    assert board.ask(asking.id)["text"] == "Awake?"
    shown = xterm.show(bytes(board.viewer(themed.id, theme=LIGHT).output), 120, 32)
    assert shown == xterm.show(f"ready\r\n{output}".encode(), 120, 32)
    themed.wait_to_hear(b"\x1b[?997;2n")

    file = checkpoint_of(board, resting)
    written_at = file.stat().st_mtime_ns
    board.json("restart")
    assert file.stat().st_mtime_ns == written_at
    saved = read_checkpoint(file.read_bytes())
    assert b"line 0" in checkpoint.decode(saved.screen).portable


def test_whatever_befalls_it_meanwhile_no_line_is_lost(board):
    programs = starved, deleted, resized, stopped, damaged, crashed = unloaded_after(board, LINES, 6)
    whole, client = "\n".join(["ready", *(f"line {number}" for number in range(500))]), board.rpc()

    def text_of(program):
        return client.call("text", session=program.id, all=True)["text"]

    board.configure(f"{SOON}\nsessions.keep_ended = 5")
    board.json("status")
    assert all(are_unloaded(board, *programs))

    sidecar = psutil.Process(board.pid())
    before = sidecar.rlimit(resource.RLIMIT_NOFILE)
    sidecar.rlimit(resource.RLIMIT_NOFILE, (3, before[1]))
    assert text_of(starved) == whole
    sidecar.rlimit(resource.RLIMIT_NOFILE, before)
    checkpoint_of(board, deleted).unlink()
    assert text_of(deleted) == whole
    board.viewer(resized.id, cols=60, rows=20, claim=True).close()
    board.json("stop", stopped.id)
    checkpoint_of(board, damaged).write_bytes(b"garbage")
    damaged.say("alive")
    assert "damaged" in str(board.show(damaged.id)["card"]["warnings"])

    eventually(lambda: checkpoint_of(board, deleted).exists(), "it to be saved again")
    board.kill_sidecar()
    client = board.rpc()
    assert {text_of(program) for program in (starved, deleted, resized, stopped, crashed)} == {whole}


def test_an_ended_session_keeps_a_screen_that_cannot_be_read_for_now(board):
    board.configure(SOON)
    ended, client = ScriptedProgram(board), board.rpc()
    ended.say(LINES)
    board.json("stop", ended.id)
    # Screens leave memory in the order of their last use.
    unloaded_after(board, LINES, 1)

    sidecar = psutil.Process(board.pid())
    before = sidecar.rlimit(resource.RLIMIT_NOFILE)
    sidecar.rlimit(resource.RLIMIT_NOFILE, (3, before[1]))
    for method in ("text", "attach"):
        with pytest.raises(RpcError, match="checkpoint: Too many open files"):
            client.call(method, session=ended.id)
    sidecar.rlimit(resource.RLIMIT_NOFILE, before)
    assert "line 0\n" in client.call("text", session=ended.id, all=True)["text"]
    assert not board.show(ended.id)["card"].get("warnings")


def test_one_that_works_or_is_watched_is_saved_but_stays(board):
    board.configure(SOON)
    working, watched = ScriptedProgram(board), ScriptedProgram(board)
    viewer = board.viewer(watched.id)
    working.say(report("working") + LINES)
    watched.say(LINES)
    for file in (checkpoint_of(board, working), checkpoint_of(board, watched)):
        eventually(
            lambda file=file: file.exists() and file.stat().st_size > len(LINES) / 2, "its lines saved"
        )
    board.feed.catch_up()
    assert are_unloaded(board, working, watched) == [False, False]

    checkpoint_of(board, watched).write_bytes(b"garbage")
    working.say("newer than its checkpoint")
    for program, last in ((watched, b"line 499"), (working, b"newer than its checkpoint")):
        latecomer = board.viewer(program.id)
        assert last in latecomer.output
        latecomer.close()

    working.say(report("done"))
    viewer.close()
    eventually(lambda: all(are_unloaded(board, working, watched)), "both to be unloaded")
