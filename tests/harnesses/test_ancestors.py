"""A fork shows its origin's turns from its first moment, and a fork or a hand-off says where it came from."""

import pytest

from support import agents
from support.tools import HARNESSES
from support.transcripts import Transcript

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
    assert board.json("show", fork["id"])["session"]["title"] == "lighthouse (fork)"


def test_a_hand_off_names_its_origin(board, model):
    env = agents.prepare("claude", board.home, board.project, model).env
    first = board.wait(board.start("claude", "--name", "lighthouse", env=env), "idle")["id"]
    board.json("send", first, "do say before", "--wait")
    taker = board.json("handoff", first, "claude", env=env)["session"]["id"]
    assert board.json("log", taker)["cameFrom"] == "Handed off from “lighthouse” (Claude Code)."
    assert board.json("show", taker)["session"]["title"] == "lighthouse (hand-off)"


def test_a_hand_off_that_its_harness_gives_no_title_is_listed_under_that_of_its_origin(board, model):
    gemini = agents.prepare("gemini", board.home, board.project, model)
    past = Transcript(board.home, board.project)
    past.write(past.prompt("Mend the lamp"), past.reply("Done"))
    conversation = past.id
    # The second is a hand-off of the first.
    for _ in range(2):
        given = (conversation, "gemini", "--prompt", "do say taken", "--", *gemini.args)
        taker = board.json("handoff", *given, env=gemini.env)["session"]["id"]
        conversation = board.row(taker, lambda row: row["unseen"] and row["conversationId"])["conversationId"]
        titles = {each["id"]: each["title"] for each in board.json("history")["conversations"]}
        assert titles[conversation] == "Hand-off: Mend the lamp"


def test_forks_of_a_named_session_are_numbered_until_they_are_renamed(board, model):
    env = agents.prepare("claude", board.home, board.project, model).env
    first = board.wait(board.start("claude", "--name", "port (old)", env=env), "idle")["id"]
    board.json("send", first, "do say before", "--wait")
    fork = board.wait(board.json("fork", first, env=env)["session"]["id"], "idle")
    assert (fork["title"], fork["name"]) == ("port (old) (fork)", None)
    board.json("send", fork["id"], "do say apart", "--wait")
    assert board.json("fork", fork["id"], env=env)["session"]["title"] == "port (old) (fork 2)"
    assert "port" not in board.json("rename", fork["id"], "--clear")["session"]["title"]
