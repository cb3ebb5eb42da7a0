"""An ended session goes only by a setting that is known to be in force."""

import time

import pytest

from callboard.sessions.launch import new_record
from callboard.store.database import Store
from support.board import eventually

pytestmark = pytest.mark.slow

KEEP_MANY = "[sessions]\nkeep_ended = 1000\n"


def ended(board, *flags):
    return board.wait(board.start(*flags, "--", "true"), "ended")["id"]


def listed(board):
    return {row["id"] for row in board.json("ls", "--all")["sessions"]}


def test_the_last_good_settings_outlast_a_restart(board):
    board.configure(good := '[harness.mine]\nlabel = "Mine"\ncommand = "cat"\n')
    board.json("up")
    board.configure(f"{good}lable = 1\n")
    board.json("restart")
    result = board.json("harnesses")
    assert "Mine" in [each["label"] for each in result["harnesses"]]
    assert "last good settings stand" in result["warnings"][0]


def test_nothing_is_pruned_while_the_config_has_an_error(board):
    board.configure("sessions.keep_ended = 0")
    board.json("up")
    board.configure(f"{KEEP_MANY}scrolback = 9000\n")
    session = ended(board)
    # A sidecar prunes before it serves anyone.
    board.json("restart")
    assert listed(board) == {session}
    board.configure("sessions.keep_ended = 0")
    board.json("restart")
    assert listed(board) == set()


@pytest.mark.parametrize("loss", ["deleted", "emptied", "link broken", "never good"])
def test_a_config_that_is_gone_lowers_no_limit(board, loss):
    path = board.callboard_home / "config.toml"
    board.configure(KEEP_MANY + "oops" * (loss == "never good"))
    board.json("up")
    board.json("shutdown")
    eventually(lambda: not board.processes())
    store = Store(board.callboard_home / "state" / "callboard.db")
    for number in map(str, range(201)):
        record = new_record(number, "/")
        record.state.exited, record.state.since = True, time.time()
        store.save(record)
    store.close()
    if loss == "emptied":
        path.write_text("")
    elif loss != "never good":
        path.unlink()
    if loss == "link broken":
        path.symlink_to(board.home / "unmounted" / "config.toml")
    assert len(listed(board)) == 201
    assert ("which is missing" in str(board.json("status")["warnings"])) == (loss == "link broken")


def test_starred_and_pinned_sessions_are_never_pruned_and_take_no_others_place(board):
    plain, starred, pinned = ended(board), ended(board), ended(board)
    board.json("favourite", starred)
    board.json("pin", pinned)
    board.configure("sessions.keep_ended = 1")
    board.json("restart")
    assert listed(board) == {plain, starred, pinned}
    board.configure("sessions.keep_days = 0")
    board.json("restart")
    assert listed(board) == {starred, pinned}
