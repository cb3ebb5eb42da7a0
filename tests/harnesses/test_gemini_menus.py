"""Gemini CLI's other menus, answered from their cards."""

import json

import pytest

from support import agents
from support.model.script import HELLO

pytestmark = pytest.mark.agents


def pick(board, session, label):
    ask = board.ask(session, "dialog")
    (choice,) = (choice["id"] for choice in ask["choices"] if choice["label"].startswith(label))
    board.answer(ask, "--choice", choice)


@pytest.mark.parametrize("cols", [50, 120])
def test_pickers_are_answered_and_send_no_notice(board, model, cols):
    board.feed.call("window/update", focused=True)
    session = board.start_agent("gemini", model, "--cols", cols, "--rows", 32)
    for word in ("kept", "undone"):
        board.json("send", session, f"do say {word}", "--wait")

    def saved():
        return json.loads((board.home / ".gemini/settings.json").read_text())

    board.json("send", session, "/theme")
    pick(board, session, "Ayu Dark")
    board.wait(session, "idle")
    assert saved()["ui"]["theme"] == "Ayu"

    board.json("send", session, "/editor")
    assert board.ask(session, "dialog")["choices"][0]["label"] == "None"
    pick(board, session, "None")
    board.wait(session, "idle")

    board.json("send", session, "/settings")
    pick(board, session, "Vim Mode: false")
    assert board.ask(session, "dialog")["choices"][0]["label"].startswith("Vim Mode: true")
    board.json("type", session, "\x1b")
    board.wait(session, "idle")
    assert saved()["general"]["vimMode"] is True

    board.json("send", session, "/rewind")
    pick(board, session, "do say undone")
    pick(board, session, "Rewind conversation")
    board.wait(session, "idle")
    assert not any(notice["askKey"] for notice in board.feed.notices())
    # The prompt that was undone is back in the input box.
    board.json("type", session, "\x15")
    board.wait_for_text(session, "for NORMAL mode")
    assert board.json("send", session, "do text", "--wait")["reply"] == HELLO
    assert [word in model.requests[-1].text for word in ("say kept", "say undone")] == [True, False]


def test_a_dialog_in_a_turn_sends_a_notice(board, model):
    board.feed.call("window/update", focused=True)
    session = board.start_agent("gemini", model)
    board.json("send", session, model.script("loop", "round and " * 90))
    ask = board.ask(session, "dialog")
    assert ask["text"] == "A potential loop was detected"
    assert [notice["askKey"] for notice in board.feed.notices()] == [ask["key"]]
    pick(board, session, "Keep loop detection")
    board.wait(session, "idle")


@pytest.mark.parametrize("takes_the_mouse", [False, True])
def test_a_failure_and_a_limit_outlast_a_click_a_scroll_and_an_attach(board, model, takes_the_mouse):
    agents._update(board.home / ".gemini/settings.json", {"ui": {"useAlternateBuffer": takes_the_mouse}})
    session = board.start_agent("gemini", model)
    for kind, prompt, cols, edge in (
        ("failure", "do error", 130, "\n{}──\n"),
        ("limit", "do limit", 100, "╰{}╯"),
    ):
        board.json("send", session, prompt)
        ask = board.ask(session, kind)
        terminal = board.viewer(session, cols=cols, rows=32, claim=True)
        if takes_the_mouse:
            terminal.type(b"\x1b[<0;60;3M\x1b[<0;60;3m\x1b[<64;60;3M\x1b[<65;60;3M")
        board.json("seen", session)
        board.wait_for_text(session, edge.format("─" * (cols - 2)))
        assert [each["key"] for each in board.json("asks")["asks"]] == [ask["key"]], board.describe(session)


@pytest.mark.parametrize("cols", [60, 50])
def test_a_dialog_that_is_cut_to_fit_stays_an_ask(board, model, cols):
    session = board.start_agent("gemini", model, "--cols", cols, "--rows", 16, trusted=False, ready=False)
    board.wait_for_text(session, "to show more lines")
    ask = board.ask(session, "permission")
    assert [choice["id"] for choice in ask["choices"]] == ["allow", "deny", "allow-parent"]
    board.answer(ask, "--choice", "allow")
    board.wait(session, "idle")
    assert len(board.feed.asks_of(session)) == 1
