"""Sessions outlive the deletion of any folder of ours."""

import shutil
from pathlib import Path

import psutil
import pytest

from support.board import Board, command_line, eventually, kill, stalled
from support.copies import copy_package
from support.programs import ScriptedProgram, report

pytestmark = pytest.mark.slow


def asking(board):
    program = ScriptedProgram(board)
    program.say("before" + report("blocked", "Which one?"))
    return program, board.ask(program.id)["key"]


def delete(board, folder):
    """The sidecar is held still, or it could write into the folder that is being emptied."""
    with stalled(board.pid()):
        # Where its path would be too long, the sockets' folder is a link.
        shutil.rmtree(folder.resolve())


def wait_until_whole(board, session):
    """The screen is the last thing that is put back."""
    state = board.callboard_home / "state"
    eventually(lambda: "are put back" in board.log() and (state / "run" / "keeper.sock").exists())
    eventually(lambda: any((state / "journals" / session).glob("*")))
    board.json("up")


def assert_it_outlives_a_crash(board, program, key):
    wait_until_whole(board, program.id)
    eventually(board.pid, "a sidecar")
    board.kill_sidecar()
    assert board.ask(program.id)["key"] == key
    program.say(" after")
    assert board.text(program.id) == "ready\nbefore after"


@pytest.mark.parametrize("folder", [".", "state", "state/run", "state/journals", "logs"])
def test_a_session_keeps_its_ask_and_its_screen(board, folder):
    program, key = asking(board)
    delete(board, board.callboard_home / folder)
    assert_it_outlives_a_crash(board, program, key)


@pytest.mark.parametrize("what", ["state", "sockets"])
def test_sockets_that_are_kept_in_tmp_come_back_at_the_same_path(tmp_path, what):
    board = Board(tmp_path / ("deep" * 20))
    try:
        program, key = asking(board)
        socket = Path(board.socket_path)
        delete(board, socket.parent if what == "sockets" else board.callboard_home / "state")
        assert_it_outlives_a_crash(board, program, key)
        assert board.json("status")["socket"] == str(socket)
    finally:
        board.close()


def test_a_command_that_follows_at_once_starts_no_second_sidecar(board):
    _, key = asking(board)
    delete(board, board.callboard_home / "state")
    assert [ask["key"] for ask in board.json("asks")["asks"]] == [key]


def test_the_keeper_brings_a_session_back_if_the_sidecar_died_too(board):
    program, sidecar = ScriptedProgram(board), board.pid()
    with stalled(board.pid("keeper")):
        kill(sidecar)
        shutil.rmtree(board.callboard_home)
    eventually(board.pid, "the keeper to start a sidecar")
    program.say("still here")
    assert board.show(program.id)["pid"] == program.pid


def test_a_session_outlives_the_install_and_the_state_together(board):
    next_install, board.command = board.command, copy_package(board.callboard_home / "versions" / "1")
    program, key = asking(board)
    delete(board, board.callboard_home)
    board.command = next_install
    wait_until_whole(board, program.id)
    board.json("restart")
    assert_it_outlives_a_crash(board, program, key)


def test_with_no_session_the_folder_stays_deleted(board):
    board.json("up")
    delete(board, board.callboard_home)
    eventually(lambda: not board.processes(), "the sidecar to leave")
    assert not board.callboard_home.exists()


@pytest.mark.agents
def test_a_held_hook_is_answered_and_later_hooks_are_heard(board, model):
    session = board.start_agent("claude", model)
    board.json("send", session, "do shell first")
    ask, sidecar = board.ask(session), board.pid()
    delete(board, board.callboard_home / "state")
    eventually(lambda: board.pid() not in (sidecar, None), "the next sidecar")
    board.answer(ask, "--choice", "allow")
    board.finishes(session)
    board.json("send", session, "do shell second")
    board.ask(session)
    agent = psutil.Process(board.show(session)["pid"])
    eventually(lambda: any("--hold" in command_line(child) for child in agent.children(recursive=True)))
