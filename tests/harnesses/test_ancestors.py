"""A fork shows its origin's turns from its first moment, and a fork or a hand-off says where it came from."""

import pytest

from support import agents
from support.tools import HARNESSES

pytestmark = pytest.mark.agents


def said(board, session):
    return [entry["text"] for entry in board.json("log", session, "--filter", "messages")["entries"]]


@pytest.mark.parametrize("harness", HARNESSES)
def test_a_fresh_fork_has_the_turns_up_to_the_fork(board, model, harness):
    env = agents.prepare(harness, board.home, board.project, model).env
    first = board.wait(board.start(harness, "--name", "lighthouse", env=env), "idle")["id"]
    board.json("send", first, "do say before", "--wait")

    fork = board.json("fork", first, env=env)["session"]
    assert "log" in fork["actions"]
    assert said(board, fork["id"]) == ["before"]
    board.wait(fork["id"], "idle")
    board.json("send", first, "do say after", "--wait")
    assert said(board, fork["id"]) == ["before"]

    board.json("send", fork["id"], "do say apart", "--wait")
    assert said(board, fork["id"]) == ["before", "apart"]
    assert board.json("log", fork["id"])["cameFrom"] == "Forked from “lighthouse”."
    assert board.json("log", first)["cameFrom"] == ""


def test_a_hand_off_names_its_origin(board, model):
    env = agents.prepare("claude", board.home, board.project, model).env
    first = board.wait(board.start("claude", "--name", "lighthouse", env=env), "idle")["id"]
    board.json("send", first, "do say before", "--wait")
    taker = board.json("handoff", first, "claude", env=env)["session"]["id"]
    assert board.json("log", taker)["cameFrom"] == "Handed off from “lighthouse” (Claude Code)."
