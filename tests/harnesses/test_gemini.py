"""What only Gemini CLI needs, beyond the table of scenarios. It is slow to start, so each test does a lot."""

import json

import pytest

from support import agents
from support.board import eventually
from support.homes.gemini import OLD_PROMPT
from support.model import Call

pytestmark = pytest.mark.agents


def transcript(board, session):
    conversation = board.show(session)["conversationId"]
    (path,) = (board.home / ".gemini" / "tmp").rglob(f"session-*-{conversation[:8]}.jsonl")
    return path


def test_an_ask_is_whole_and_steady_however_little_the_screen_shows(board, model):
    session = board.start_agent("gemini", model, "--cols", 40, "--rows", 24)
    long = "touch long.txt\n" + "\n".join(f"echo {number}. {'word ' * 20}end" for number in range(1, 30))
    board.json("send", session, model.script("long", Call("run_shell_command", {"command": long})))
    ask = board.ask(session, "permission")
    assert ask["detail"] == long
    assert "long.txt" not in board.text(session).rpartition("╭")[2]
    board.viewer(session, cols=200, rows=40, claim=True)
    board.wait_for_text(session, f"{'word ' * 20}end")
    board.answer(ask, "--choice", "allow")
    board.finishes(session)
    assert (board.project / "long.txt").exists()

    lines = [f"line {number}" for number in range(100)]
    writes = [
        Call("write_file", {"file_path": name, "content": "\n".join([name, *lines])})
        for name in ("a.txt", "b.txt")
    ]
    board.json("send", session, model.script("writes", writes))
    for name in ("a.txt", "b.txt"):
        ask = board.ask(session, "permission")
        assert ask["text"] == f"Write {name}"
        assert ask["detail"].endswith("\n+".join([name, *lines]) + "\n\\ No newline at end of file")
        board.answer(ask, "--choice", "allow")
    board.finishes(session)
    assert len(board.feed.asks_of(session)) == 3

    questions = [
        {"question": "Its **name**?", "header": "Name", "type": "text"},
        {"question": "Public?", "header": "Public", "type": "yesno"},
        {
            "question": "Which extras?",
            "header": "Extras",
            "type": "choice",
            "multiSelect": True,
            "options": [{"label": label, "description": label} for label in ("Auth", "Logs")],
        },
    ]
    board.json("send", session, model.script("kinds", Call("ask_user", {"questions": questions})))
    answers = {"1": "Shop 2", "2": "No", "3": {"choice": ["2"], "text": "Mail"}}
    board.answer(board.ask(session, "question"), "--answers", json.dumps(answers))
    board.finishes(session)
    assert '{"0":"Shop 2","1":"No","2":"Logs, Mail"}' in model.last_result()


def test_subagents_background_commands_and_a_limit(board, model):
    board.feed.call("window/update", focused=True)
    session = board.start_agent("gemini", model)
    board.json("send", session, "do agent sub.txt")
    ask = board.ask(session, "permission")
    assert ask["detail"] == "touch sub.txt"
    assert [each["text"] for each in board.show(session)["background"]] == ["do shell sub.txt"]
    board.answer(ask, "--choice", "allow")
    assert board.finishes(session)["background"] == []
    assert (board.project / "sub.txt").exists()

    board.json("send", session, "do background finished")
    board.answer(board.ask(session, "permission"), "--choice", "allow")
    row = board.row(session, lambda row: row["state"] == "waiting")
    assert [(each["kind"], "-e finished" in each["text"]) for each in row["background"]] == [
        ("command", True)
    ]
    (board.project / "finished").touch()
    board.finishes(session)

    board.json("send", session, "do limit")
    board.answer(board.ask(session, "limit"), "--choice", "continue-at-reset")
    row = board.row(session, lambda row: row["state"] == "idle" and row["queued"] == ["continue"])
    assert not row["unseen"]
    assert [bool(notice["askKey"]) for notice in board.feed.notices()] == [True, False, True, False, True]


def test_each_agent_in_a_folder_has_its_own_conversation_until_clear(board, model):
    launched = board.start_agent("gemini", model, ready=False)
    by_hand = board.start("shell", env=agents.prepare("gemini", board.home, board.project, model).env)
    board.json("type", by_hand, "gemini\r")
    board.row(by_hand, lambda row: (row["harness"], row["state"]) == ("gemini", "idle"))
    # As a Gemini that starts at the same moment sometimes does.
    own = board.wait(launched, "idle")["conversationId"][:8]
    for path in board.home.glob(".gemini/tmp/*/chats/*.jsonl"):
        if own not in path.name and OLD_PROMPT not in path.read_text():
            path.unlink()
    for session in (launched, by_hand):
        assert board.json("send", session, "do say same", "--wait")["reply"] == "same"
    first = transcript(board, launched)
    assert first != transcript(board, by_hand)

    odd = [{"type": "gemini", "toolCalls": [1, {"id": 2}], "content": 3}, {"$set": None}, []]
    with first.open("a") as file:
        file.writelines(["not JSON\n", *(json.dumps(each) + "\n" for each in odd)])
    assert board.json("send", launched, "do say still", "--wait")["reply"] == "still"

    board.json("send", launched, "/clear")
    assert board.json("send", launched, "do say anew", "--wait")["reply"] == "anew"
    assert transcript(board, launched) != first
    assert "do say anew" in transcript(board, launched).read_text()
    assert board.show(by_hand)["lastWords"] == "same"


def test_the_users_settings_work_untouched_and_sign_in_holds_back_a_prompt(board, model):
    agent = agents.prepare("gemini", board.home, board.project, model)
    settings = board.home / ".gemini" / "settings.json"
    before = settings.read_bytes()
    session = board.start("gemini", "--prompt", "do shell unasked.txt", "--", "--yolo", env=agent.env)

    stranger = {name: agent.env[name] for name in ("PATH", "TERM")} | {"GEMINI_CLI_HOME": str(board.root)}
    signing_in = board.start("gemini", "--prompt", "do text", "--", "--skip-trust", env=stranger)
    assert board.ask(signing_in, "dialog")["text"] == "Sign in to Gemini CLI", board.describe(signing_in)
    assert board.show(signing_in)["queued"] == ["do text"]

    assert board.finishes(session)["skipsApprovals"]
    assert (board.project / "unasked.txt").exists()
    eventually((board.home / "hooked").exists, "the user's own hook")
    assert settings.read_bytes() == before
    assert not (board.home / ".gemini" / "extensions").exists()


def test_each_kind_of_permission_says_what_it_grants_and_has_the_same_ids(board, model):
    agents.prepare("gemini", board.home, board.project, model)
    lasting = {"enablePermanentToolApproval": True, "autoAddToPolicyByDefault": True}
    agents._update(board.home / ".gemini/settings.json", {"security": lasting})
    session = board.start_agent("gemini", model, "--cols", 50, "--rows", 40)
    usual = ["allow", "allow-always", "allow-forever", "deny"]
    access = {"command": "touch a", "additional_permissions": {"network": True}}
    kinds = [
        (Call("run_shell_command", {"command": "touch a"}), "Run", "touch a", usual),
        (Call("run_shell_command", access), "Run with more access · Network: All Urls", "touch a", usual),
        (Call("web_fetch", {"prompt": f"Sum up {model.url}/page"}), "WebFetch", f"{model.url}/page", usual),
        (
            Call("write_file", {"file_path": "a.txt", "content": "new"}),
            "Write a.txt",
            "+new",
            [*usual[:3], "modify", "deny"],
        ),
        (
            Call("write_file", {"file_path": "package.json", "content": "{}"}),
            "Write package.json · Warning: it is a build file",
            "+{}",
            ["allow", "modify", "deny"],
        ),
    ]
    for number, (call, text, detail, ids) in enumerate(kinds):
        board.json("send", session, model.script(f"kind{number}", call))
        ask = board.ask(session, "permission")
        assert ask["text"].startswith(text) and detail in ask["detail"] and "not all" not in ask["detail"]
        assert sorted(choice["id"] for choice in ask["choices"]) == sorted(ids)
        board.answer(ask, "--choice", "deny")
        board.wait(session, "idle")

    # The pointer starts on the lasting choice, and `allow` is still for this once.
    notes = [Call("mcp_notes_add_note", {"text": text}) for text in ("first", "second")]
    board.json("send", session, model.script("notes", notes))
    for text in ("first", "second"):
        ask = board.ask(session, "permission")
        assert (ask["text"], json.loads(ask["detail"])) == ("Use add_note of notes", {"text": text})
        assert {choice["id"] for choice in ask["choices"]} == {*usual, "allow-server"}
        board.answer(ask, "--choice", "allow")
    model.wait_for("Noted: second")
    assert not (board.home / ".gemini/policies/auto-saved.toml").exists()
