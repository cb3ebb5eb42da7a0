"""What only Gemini CLI needs, beyond the table of scenarios. It is slow to start, so tests share one."""

import json
from types import SimpleNamespace

import pytest

from support import agents
from support.board import eventually
from support.homes.gemini import OLD_PROMPT
from support.model import Call
from support.sharing import SharesBoard, shared

pytestmark = pytest.mark.agents


def transcript(board, session):
    conversation = board.show(session)["conversationId"]
    (path,) = (board.home / ".gemini" / "tmp").rglob(f"session-*-{conversation[:8]}.jsonl")
    return path


class TestAnAskThatTheScreenShowsOnlyInPart(SharesBoard):
    @shared
    def long(board, model):
        """A long command, in a terminal that is small until it has asked."""
        session = board.start_agent("gemini", model, "--cols", 40, "--rows", 24)
        command = "touch long.txt\n" + "\n".join(
            f"echo {number}. {'word ' * 20}end" for number in range(1, 30)
        )
        board.json("send", session, model.script("long", Call("run_shell_command", {"command": command})))
        ask, screen = board.ask(session, "permission"), board.text(session)
        board.viewer(session, cols=200, rows=40, claim=True)
        board.wait_for_text(session, f"{'word ' * 20}end")
        board.answer(ask, "--choice", "allow")
        board.finishes(session)
        asks = board.feed.asks_of(session)
        return SimpleNamespace(session=session, command=command, ask=ask, screen=screen, asks=asks)

    @shared
    def session(long):
        return long.session

    def test_a_command_is_whole(self, long):
        assert long.ask["detail"] == long.command
        assert "long.txt" not in long.screen.rpartition("╭")[2]

    def test_it_stays_the_same_ask_through_a_resize(self, board, long):
        assert [ask["key"] for ask in long.asks] == [long.ask["key"]]
        assert (board.project / "long.txt").exists()

    def test_two_files_that_end_alike_are_two_whole_asks(self, board, model, session):
        before, lines = len(board.feed.asks_of(session)), [f"line {number}" for number in range(100)]
        files = {name: "\n".join([name, *lines]) for name in ("a.txt", "b.txt")}
        writes = [Call("write_file", {"file_path": name, "content": text}) for name, text in files.items()]
        board.json("send", session, model.script("writes", writes))
        for name in files:
            ask = board.ask(session, "permission")
            assert ask["text"] == f"Write {name}"
            assert ask["detail"].endswith("\n+".join([name, *lines]) + "\n\\ No newline at end of file")
            board.answer(ask, "--choice", "allow")
        board.finishes(session)
        assert len(board.feed.asks_of(session)) == before + 2

    def test_a_form_takes_each_kind_of_answer(self, board, model, session):
        options = [{"label": label, "description": label} for label in ("Auth", "Logs")]
        questions = [
            {"question": "Its **name**?", "header": "Name", "type": "text"},
            {"question": "Public?", "header": "Public", "type": "yesno"},
            {
                "question": "Which extras?",
                "header": "Extras",
                "type": "choice",
                "multiSelect": True,
                "options": options,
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


class TestEachKindOfPermissionSaysWhatItGrants(SharesBoard):
    USUAL = {"allow", "allow-always", "allow-forever", "deny"}

    @shared
    def session(board, model):
        agents.prepare("gemini", board.home, board.project, model)
        lasting = {"enablePermanentToolApproval": True, "autoAddToPolicyByDefault": True}
        agents._update(board.home / ".gemini/settings.json", {"security": lasting})
        return board.start_agent("gemini", model, "--cols", 50, "--rows", 40)

    @pytest.fixture
    def expect(self, board, model, session):
        """Has it ask for a call, denies that, and checks the ask."""

        def expect(call, text, detail, ids):
            board.json("send", session, model.script(f"kind{len(model.requests)}", call))
            ask = board.ask(session, "permission")
            board.answer(ask, "--choice", "deny")
            board.wait(session, "idle")
            assert ask["text"].startswith(text) and detail in ask["detail"] and "not all" not in ask["detail"]
            assert sorted(choice["id"] for choice in ask["choices"]) == sorted(ids)

        return expect

    def test_a_command(self, expect):
        expect(Call("run_shell_command", {"command": "touch a"}), "Run", "touch a", self.USUAL)

    def test_a_command_with_more_access(self, expect):
        call = Call("run_shell_command", {"command": "touch a", "additional_permissions": {"network": True}})
        expect(call, "Run with more access · Network: All Urls", "touch a", self.USUAL)

    def test_a_fetch(self, model, expect):
        url = f"{model.url}/page"
        expect(Call("web_fetch", {"prompt": f"Sum up {url}"}), "WebFetch", url, self.USUAL)

    def test_a_file(self, expect):
        call = Call("write_file", {"file_path": "a.txt", "content": "new"})
        expect(call, "Write a.txt", "+new", {*self.USUAL, "modify"})

    def test_a_build_file(self, expect):
        call = Call("write_file", {"file_path": "package.json", "content": "{}"})
        expect(call, "Write package.json · Warning: it is a build file", "+{}", {"allow", "modify", "deny"})

    def test_a_servers_tool_is_allowed_once_though_the_pointer_starts_on_forever(self, board, model, session):
        notes = [Call("mcp_notes_add_note", {"text": text}) for text in ("first", "second")]
        board.json("send", session, model.script("notes", notes))
        for text in ("first", "second"):
            ask = board.ask(session, "permission")
            assert (ask["text"], json.loads(ask["detail"])) == ("Use add_note of notes", {"text": text})
            assert {choice["id"] for choice in ask["choices"]} == {*self.USUAL, "allow-server"}
            board.answer(ask, "--choice", "allow")
        model.wait_for("Noted: second")
        board.wait(session, "idle")
        assert not (board.home / ".gemini/policies/auto-saved.toml").exists()
