"""The real Codex's other menus: its pickers, its offers at the start, and what only looks like one."""

import subprocess
import tomllib

import pytest

from support import agents
from support.board import eventually

pytestmark = pytest.mark.agents


def opened(board, session, command, title):
    board.json("send", session, command)
    ask = board.ask(session, "dialog")
    assert ask["text"] == title
    return ask


def pick(board, ask, *labels):
    chosen = [each["id"] for each in ask["choices"] if each["label"].startswith(labels)]
    assert len(chosen) == len(labels), ask["choices"]
    board.answer(ask, *(word for each in chosen for word in ("--choice", each)))


def settings(board):
    return tomllib.loads((board.home / ".codex/config.toml").read_text())


@pytest.mark.parametrize("cols", [120, 50])
def test_pickers_are_answered_from_the_card_and_send_no_notice(board, model, cols):
    board.feed.call("window/update", focused=True)
    session = board.start_agent("codex", model, "--cols", cols)
    pick(board, opened(board, session, "/model", "Select Model and Effort"), "GPT-6.2-Sol")
    pick(board, board.ask(session, "dialog"), "High")
    board.wait(session, "idle")

    pick(board, opened(board, session, "/theme", "Select Syntax Theme"), "catppuccin-latte")
    eventually(lambda: settings(board)["tui"].get("theme") == "catppuccin-latte", "the theme to be saved")

    pick(board, opened(board, session, "/experimental", "Experimental features"), "Prevent sleep")
    eventually(lambda: settings(board).get("features") == {"prevent_idle_sleep": True}, "the feature")
    board.wait(session, "idle")
    assert board.feed.notices() == []

    board.json("send", session, "do text", "--wait")
    assert (model.requests[-1].body["model"], model.requests[-1].body["reasoning"]["effort"]) == (
        "gpt-6.2-sol",
        "high",
    )
    # This one floats over a live input box, where a prompt's Enter would answer it.
    ask = opened(board, session, "/delete", "Delete this session?")
    assert board.refusal("send", session, "do text")["code"] == "dialog_open"
    pick(board, ask, "No, keep")
    board.wait(session, "idle")

    pick(board, opened(board, session, "/resume", "Resume a previous session"), "Rename the old module")
    board.row(session, lambda row: row["state"] == "idle" and "That was long ago" in board.text(session))
    board.json("send", session, "do say back", "--wait")
    assert (
        board.show(session)["conversationId"] == board.json("history", "old module")["conversations"][0]["id"]
    )


def test_a_picker_is_answered_with_the_users_keys(board, model):
    agent = agents.prepare("codex", board.home, board.project, model)
    keys = {"accept": "f9", "move_down": "alt-n", "move_up": "alt-p"}
    agents._update(board.home / ".codex/config.toml", {"tui": {"keymap": {"list": keys}}})
    session = board.start("codex", env=agent.env)
    pick(board, opened(board, session, "/theme", "Select Syntax Theme"), "catppuccin-latte")
    eventually(lambda: settings(board)["tui"].get("theme") == "catppuccin-latte", "the theme to be saved")


def test_the_offer_of_a_newer_model_holds_back_the_first_prompt(board, model):
    flags = ["--prompt", "do shell a.txt"]
    session = board.start_agent("codex", model, *flags, args=["--model", "gpt-5.5"], ready=False)
    pick(board, board.ask(session, "dialog"), "Use existing model")
    assert board.ask(session, "permission")["detail"] == "touch a.txt"
    assert model.requests[0].body["model"] == "gpt-5.5" and "exec" not in model.requests[0].tools


def test_completions_and_a_quoted_picker_are_no_asks(board, model):
    session = board.start_agent("codex", model)
    quote = "```\nDelete this session?\n\n› 1. No\n  2. Yes\n\n  enter select · esc back\n```"
    board.json("send", session, model.script("quote", quote), "--wait")
    for keys, shows in (("/", "/permissions"), ("@", "Mentions"), ("$", "enter insert")):
        board.json("type", session, keys)
        board.wait_for_text(session, shows)
        assert board.refusal("send", session, "do text")["code"] == "draft"
        board.json("type", session, "\x7f")
        eventually(lambda shows=shows: shows not in board.text(session), "the list to close")
    assert board.json("send", session, "do say clear", "--wait")["reply"] == "clear"
    assert board.feed.asks_of(session) == []


@pytest.mark.parametrize("word", ["error", "limit"])
def test_a_click_a_scroll_and_an_attach_leave_a_failure_open(board, model, word):
    session = board.start_agent("codex", model)
    board.json("send", session, f"do {word}")
    ask = board.ask(session)
    terminal = board.viewer(session, cols=100, rows=30, claim=True)
    for keys in (b"\x1b[I", b"\x1b[<0;5;5M\x1b[<0;5;5m", b"\x1b[<64;5;5M", b"\x1b[<65;5;5M"):
        terminal.type(keys)
    # Codex has dealt with those by the time that it has drawn itself this narrow.
    board.viewer(session, cols=30, rows=30, claim=True)
    board.wait_for_text(session, "1 · f2")
    assert [each["key"] for each in board.json("asks")["asks"]] == [ask["key"]]


def test_a_side_pane_takes_no_prompt_and_is_no_draft(board, model):
    subprocess.run(["git", "init", "-q", board.project], check=True)
    (board.project / "README.md").write_text("A line of the pane\n" * 40)
    session = board.start_agent("codex", model)
    board.json("send", session, "/diff")
    board.wait_for_text(session, "esc close")
    assert board.ask(session, "dialog")["text"] == "Diff"
    assert board.refusal("send", session, "do text")["code"] == "dialog_open"
    # Its leader and c give the keys back to the input box.
    board.json("type", session, "\x18c")
    assert "A line of the pane" in board.wait_for_text(session, "Ask Codex")
    board.wait(session, "idle")
    board.json("send", session, "do shell a.txt")
    ask = board.ask(session, "permission")
    assert ask["detail"] == "touch a.txt"
    board.answer(ask, "--choice", "allow")
    board.finishes(session)
    assert (board.project / "a.txt").exists()


@pytest.mark.parametrize("cols", [120, 50])
def test_a_view_that_takes_the_keys_is_an_ask_without_choices(board, model, cols):
    board.feed.call("window/update", focused=True)
    subprocess.run(["git", "init", "-q", board.project], check=True)
    (board.project / "README.md").write_text("A line of the pane\n")
    session = board.start_agent("codex", model, "--cols", cols)
    board.json("send", session, "do text", "--wait")
    notices = board.feed.notices()
    for keys, title in {
        "/status": "Session status",
        "/diff": "Diff",
        "/copy": "Copy from the conversation",
        "/statusline": "Configure Status Line",
        "/title": "Configure Terminal Title",
        "\x1bOQ": "Warnings",
        "\x12": "Search earlier prompts",
    }.items():
        board.json("send" if keys.startswith("/") else "type", session, keys)
        ask = board.ask(session, "dialog")
        assert (ask["text"], ask["choices"]) == (title, []), board.text(session)
        board.json("type", session, "\x1b")
        board.wait(session, "idle")
    assert board.feed.notices() == notices
