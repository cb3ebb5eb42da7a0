"""A prompt arrives once, or stays whole: through stalls, restarts, late dialogs and the end of its agent."""

import os
import signal

import pytest

from support.board import eventually
from support.toy_board import acts, keys, stall_at, unstall, wait_until_stalled

pytestmark = pytest.mark.slow

LONG = "first\n" + "\n".join(f"Requirement {number}: keep this line." for number in range(60))
# The toy reads the paste, and then the Enter.
STEPS = [(read, when) for read in (1, 2) for when in ("before", "after")]


def warning(board, session, words):
    return board.row(session, lambda row: any(words in each for each in row["card"]["warnings"]))


def is_all_sent(row):
    return row["state"] == "idle" and not (row["queued"] or row["unsent"] or row["card"]["warnings"])


@pytest.mark.parametrize("step", STEPS)
def test_a_prompt_arrives_once_through_a_restart_at_any_step(board, start_toy, step):
    session = start_toy()
    pid = board.show(session)["pid"]
    stall_at(board, *step)
    board.rpc().request("send", session=session, text="hello")
    wait_until_stalled(pid)
    board.kill_sidecar()
    unstall(pid)
    board.row(session, lambda row: row["turn"] == 1 and is_all_sent(row))
    assert acts(board) == ["prompt hello"]


@pytest.mark.parametrize("step", STEPS)
def test_a_prompt_outwaits_a_stall_at_any_step_and_the_card_says_so(board, start_toy, step):
    session = start_toy()
    pid = board.show(session)["pid"]
    stall_at(board, *step)
    assert board.json("send", session, "hello", status=3)["delivery"] == "unconfirmed"
    assert warning(board, session, "has not reacted")["queued"] == ["hello"]
    assert board.json("send", session, "hello", status=3)["delivery"] == "unconfirmed"
    unstall(pid)
    board.row(session, lambda row: row["turn"] == 1 and is_all_sent(row))
    assert (acts(board), keys(board).count(b"\r")) == (["prompt hello"], 1)


@pytest.mark.parametrize("paste", ["keeps", "drops"])
@pytest.mark.parametrize("answered", ["on the card", "in the terminal"])
def test_a_prompt_outlives_a_dialog_that_comes_after_its_paste(board, start_toy, paste, answered):
    session = start_toy("--prompt", "hello", args=["--offer", paste], ready=False)
    ask = board.ask(session, "dialog")
    assert b"\r" not in keys(board)
    if answered == "on the card":
        board.answer(ask, "--choice", "1")
    else:
        board.json("type", session, "\r")
    board.row(session, lambda row: row["turn"] == 1 and is_all_sent(row))
    assert acts(board) == ["picked Update now", "prompt hello"]


def test_an_enter_that_is_ignored_once_is_pressed_again(board, start_toy):
    session = start_toy(args=["--deaf", "2"])
    assert board.json("send", session, "hello")["delivery"] == "confirmed"
    assert acts(board) == ["prompt hello"]


def test_a_prompt_that_is_never_taken_stays_whole(board, start_toy):
    session = start_toy("--prompt", "hello", args=["--deaf", "1000"], ready=False)
    board.wait_for_text(session, "> hello")
    row = warning(board, session, "still in the input box")
    assert (row["queued"], row["unsent"], row["card"]["chips"]) == ([], ["hello"], ["1 unsent"])
    board.wait(session, "idle")
    assert (board.json("unqueue", session), acts(board)) == ({"prompts": ["hello"]}, [])
    assert is_all_sent(board.show(session))


def test_a_prompt_that_is_sent_again_is_not_pasted_twice(board, start_toy):
    session = start_toy(args=["--deaf", "1000"])
    for _ in range(2):
        assert board.json("send", session, "hello", status=3)["delivery"] == "unconfirmed"
    assert (keys(board).count(b"hello"), board.show(session)["unsent"]) == (1, ["hello"])


@pytest.mark.parametrize("way", ["restore", "relaunch"])
def test_queued_prompts_go_whole_to_the_next_run(board, start_toy, way):
    session = start_toy()
    board.json("send", session, "work")
    for text in ("one", "two"):
        board.json("send", session, text, "--queue")
    if way == "restore":
        board.power_off()
        board.json("restore")
    else:
        board.json("relaunch", session, "--force")
    board.wait(session, "idle")
    assert acts(board) == ["prompt work", "prompt one", "prompt two"]


def test_a_prompt_that_may_have_arrived_is_not_repeated_by_a_restore(board, start_toy):
    session = start_toy()
    pid = board.show(session)["pid"]
    stall_at(board, 2, "after")
    board.rpc().request("send", session=session, text="hello")
    wait_until_stalled(pid)
    board.power_off()
    board.json("restore")
    board.wait(session, "idle")
    assert (warning(board, session, "Check whether it arrived")["unsent"], acts(board)) == (["hello"], [])
    assert board.json("send", session, "hello")["delivery"] == "confirmed"
    assert (board.show(session)["unsent"], acts(board)) == ([], ["prompt hello"])


def test_a_reply_that_nobody_has_seen_is_still_unseen_after_a_restore(board, start_toy):
    session = start_toy()
    board.json("send", session, "hello", "--wait")
    board.power_off()
    board.json("restore")
    assert board.wait(session, "idle")["card"]["status"] == "Finished"


def test_an_ended_session_keeps_its_prompts_and_is_not_pruned(board, start_toy):
    session = start_toy(config="sessions.keep_ended = 0")
    board.json("send", session, "work")
    board.json("send", session, LONG, "--queue")
    other = board.start("--", "cat")
    for each in (session, other):
        board.json("stop", each)
    eventually(lambda: [row["id"] for row in board.json("ls", "--all")["sessions"]] == [session])
    assert board.json("unqueue", session) == {"prompts": [LONG]}


def test_rm_names_the_prompts_that_it_would_delete(board, start_toy):
    session = start_toy()
    board.json("send", session, "work")
    board.json("send", session, "then this", "--queue")
    board.json("stop", session)
    refusal = board.refusal("rm", session)
    assert refusal["code"] == "unsent_prompts" and "then this" in refusal["message"]
    assert board.json("rm", session, "--force") == {"id": session}


def test_a_prompt_can_be_queued_during_an_ask(board, start_toy):
    session = start_toy()
    board.json("send", session, "ask a")
    ask = board.ask(session)
    assert board.json("send", session, "next", "--queue") == {"delivery": "queued", "turn": 2}
    board.answer(ask, "--choice", "allow")
    board.wait(session, "idle")
    assert acts(board) == ["prompt ask a", "ran a", "prompt next"]


def test_the_same_words_can_be_queued_while_they_are_being_typed(board, start_toy):
    session = start_toy()
    board.json("send", session, "work")
    pid = board.show(session)["pid"]
    board.json("send", session, "again", "--queue")
    stall_at(board, 1, "after")
    os.kill(pid, signal.SIGUSR1)
    wait_until_stalled(pid)
    board.json("send", session, "again", "--queue")
    unstall(pid)
    board.wait(session, "idle")
    assert acts(board) == ["prompt work", "prompt again", "prompt again"]


def test_one_queued_prompt_can_be_taken_back(board, start_toy):
    session = start_toy()
    board.json("send", session, "work")
    for text in ("one", "two", "three"):
        board.json("send", session, text, "--queue")
    assert "queued 2  two" in board.run("show", session).stdout
    assert board.json("unqueue", session, "--index", 2) == {"prompts": ["two"]}
    assert board.refusal("unqueue", session, "--index", 3)["code"] == "no_such_prompt"
    assert board.show(session)["queued"] == ["one", "three"]


def test_a_queue_that_stalls_at_a_draft_says_why(board, start_toy):
    session = start_toy()
    board.json("send", session, "work")
    board.json("send", session, "next", "--queue")
    board.json("type", session, "half a line")
    os.kill(board.show(session)["pid"], signal.SIGUSR1)
    warning(board, session, "has a draft")
    board.json("type", session, "\x15")
    board.row(session, lambda row: row["turn"] == 2 and is_all_sent(row))


def test_a_queue_that_pauses_at_a_failure_says_why(board, start_toy):
    session, client = start_toy(), board.rpc()
    client.call("send", session=session, text="ask a")
    for text in ("fail Error: It broke", "next"):
        client.call("send", session=session, text=text, queue=True)
    board.answer(board.ask(session), "--choice", "allow")
    assert warning(board, session, "pauses at a failure")["queued"] == ["next"]
    board.answer(board.ask(session, "failure"), "--choice", "dismiss")
    board.row(session, lambda row: row["turn"] == 3 and is_all_sent(row))


def test_wait_does_not_return_between_two_queued_turns(board, start_toy):
    session = start_toy()
    board.json("send", session, "work")
    for text in ("one", "two"):
        board.json("send", session, text, "--queue")
    client = board.rpc()
    client.request("wait", session=session, state=["idle"])
    os.kill(board.show(session)["pid"], signal.SIGUSR1)
    assert client.response()["result"]["session"]["turn"] == 3
    assert acts(board) == ["prompt work", "prompt one", "prompt two"]
