"""A card counts its own session's work, and only what is still in the checkout."""

import time

import pytest

from support.copies import copy_package
from support.repos import Repo, ScriptedAgent


@pytest.fixture
def repo(board):
    return Repo.create(board.project, {"a": "a\n"})


def test_what_is_written_while_one_waits_for_an_answer_is_the_work_of_the_other(board, repo):
    asker, writer = ScriptedAgent(board, repo.path), ScriptedAgent(board, repo.path)
    with asker.turn():
        asker.report("blocked")
        # File times are only so fine.
        time.sleep(0.1)
        with writer.turn():
            repo.write({"theirs": "x\n"})
    assert (asker.counts(), writer.counts()) == ({}, {"theirs": (1, 0)})


def test_what_it_writes_before_we_hear_of_its_answer_stays_in_its_diff(board, repo):
    # The scan then waits for the answer, however slow this machine is.
    patient = ("projects/watched_checkout.py", "ANSWER_TIMEOUT = 2\n", "ANSWER_TIMEOUT = 600\n")
    board.command = copy_package(board.root / "install", patient)
    asker, other = ScriptedAgent(board, repo.path), ScriptedAgent(board, repo.path)
    with asker.turn(), other.turn():
        asker.report("blocked")
        time.sleep(0.1)
        repo.write({"allowed": "x\n"})
        other.report("done")
        asker.report("working")
    assert asker.counts() == {"allowed": (1, 0)}


def test_alone_it_keeps_what_is_written_while_it_asks(board, repo):
    asker = ScriptedAgent(board, repo.path)
    asker.report("working")
    asker.report("blocked")
    time.sleep(0.1)
    repo.write({"by-a-command-that-still-runs": "x\n"})
    assert asker.counts() == {"by-a-command-that-still-runs": (1, 0)}


@pytest.mark.parametrize("setup", ["", "touch made-by-the-set-up"])
def test_a_worktree_that_is_made_again_counts_only_what_was_committed(board, repo, setup):
    agent = ScriptedAgent(board, repo.path, worktree="topic")
    with agent.turn():
        Repo(agent.cwd).commit({"kept": "1\n"})
        Repo(agent.cwd).write({"kept": "1\n2\n", "lost": "x\n", "a": "b\n"})
    agent.place(lambda place: place["changes"] == {"files": 3, "added": 4, "removed": 1})
    agent.rpc.call("stop", session=agent.id)
    agent.rpc.call("worktree/rm", worktree=str(agent.cwd), force=True)
    agent.rpc.call("projects/set", cwd=str(repo.path), setup=setup)
    board.json("restart")
    row = board.json("worktree", "restore", agent.id)["session"]
    assert row["card"]["chips"] == ["+1 −0"]
    assert [file["path"] for file in board.json("diff", agent.id)["files"]] == ["kept"]
