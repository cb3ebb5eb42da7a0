"""Which transcript is a Gemini's own, and what its live rewrites mean."""

import pytest

from support import agents
from support.homes.gemini import OLD_PROMPT

pytestmark = pytest.mark.agents


def typed_into_a_shell(board, model, env=None):
    prepared = agents.prepare("gemini", board.home, board.project, model)
    session = board.start("shell", env=prepared.env | (env or {}))
    board.json("type", session, "gemini\r")
    board.row(session, lambda row: (row["harness"], row["state"]) == ("gemini", "idle"))
    return session


def prompts_of(board, session):
    return [entry["text"] for entry in board.json("log", session, "--role", "user")["entries"]]


def test_the_same_prompt_in_two_agents_proves_nothing_until_they_differ(board, model):
    both = [typed_into_a_shell(board, model) for _ in range(2)]
    for session in both:
        board.json("send", session, "do hold same")
    for number in (1, 2):
        model._wait(lambda number=number: len(model._held) >= number, "held too few replies", 60)
    model.release("same")
    assert [board.wait(session, "idle")["conversationId"] for session in both] == [None, None]
    for session in both:
        assert board.json("send", session, f"do say {session}", "--wait")["reply"] == session
        assert prompts_of(board, session) == ["do hold same", f"do say {session}"]


def test_an_old_conversation_is_taken_only_once_it_is_resumed(board, model):
    session = board.start_agent("gemini", model)
    (old,) = board.json("history", "old cache")["conversations"]
    assert board.json("send", session, OLD_PROMPT, "--wait")["delivery"] == "confirmed"
    assert board.show(session)["conversationId"] != old["id"]
    assert [row["id"] for row in board.json("ls", "--all")["sessions"]] == [session]

    board.json("send", session, "/resume")
    ask = board.ask(session, "dialog")
    assert [choice["description"] for choice in ask["choices"]] == ["3 messages", "4 messages"]
    board.answer(ask, "--choice", "2")
    board.wait_for_text(session, "Are you sure?")
    board.wait(session, "idle")
    assert board.json("send", session, "do say resumed", "--wait")["reply"] == "resumed"
    assert board.show(session)["conversationId"] == old["id"]


def test_compacting_repeats_nothing_and_is_no_turn(board, model):
    session = board.start_agent("gemini", model)
    prompts = [f"do say {' '.join(map(str, range(100)))} one", "do say two", "do say three"]
    for prompt in prompts:
        board.json("send", session, prompt, "--wait")
    board.json("seen", session)
    board.json("send", session, "/compress")
    board.wait_for_text(session, "Chat history compressed")
    assert not board.wait(session, "idle")["unseen"]
    assert board.json("send", session, "do say four", "--wait")["reply"] == "four"
    said = [entry["text"].split()[-1] for entry in board.json("log", session)["entries"]]
    assert said == ["one", "one", "two", "two", "three", "three", "Compacted.", "four", "four"]


def test_under_the_sandbox_of_macos_its_files_are_found_in_the_cache(board, model):
    """The sandbox sets this variable for the Gemini that it starts, which then writes elsewhere."""
    prepared = agents.prepare("gemini", board.home, board.project, model)
    session = board.start("gemini", "--", "--skip-trust", env=prepared.env | {"SANDBOX": "sandbox-exec"})
    assert board.json("send", session, "do say sandboxed", "--wait")["reply"] == "sandboxed"
    (found,) = board.json("history", "sandboxed")["conversations"]
    assert found["id"] == board.show(session)["conversationId"]
    assert "/.cache/.gemini/" in found["path"]
