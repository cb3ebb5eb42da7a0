"""Agents in other terminals, from files as a harness leaves them. `tests/harnesses/` has the real ones."""

import json
import subprocess
import time

import pytest

from support.board import kill
from support.programs import write_script
from support.sharing import SharesBoard, shared
from support.transcripts import Transcript

pytestmark = pytest.mark.slow


def register(board, process, name=None, **entry):
    """Write an entry of Claude Code's registry of running agents."""
    known = {
        "pid": process.pid,
        "cwd": str(board.project),
        "startedAt": time.time() * 1000,
        "sessionId": "real",
    }
    (board.home / f".claude/sessions/{name or process.pid}.json").write_text(json.dumps(known | entry))


class TestACardFromTheRegistry(SharesBoard):
    @shared
    def registry(board):
        (registry := board.home / ".claude/sessions").mkdir(parents=True)
        return registry

    @pytest.fixture
    def agent(self, board, registry):
        """A busy agent among entries that are left over or damaged. Its card is `real`."""
        agent = subprocess.Popen(["sleep", "600"], env=board.env)
        register(board, agent, 1, sessionId="pid-was-reused", procStart="1", startedAt=1000)
        register(board, agent, 2, sessionId="no-pid", pid=-1)
        register(board, agent, 3, sessionId="../no-id")
        (registry / "4.json").write_bytes(b'{"pid": \xff')
        (registry / "5.json").mkdir(exist_ok=True)
        register(board, agent, status="busy", cwd="/no/such/\x1b[31mfolder")
        board.row("real", lambda row: row["state"] == "working")
        yield agent
        agent.kill()
        agent.wait()
        feed = board.feed
        feed.wait(lambda: not feed.sessions)

    def test_no_leftover_is_believed(self, board, agent):
        assert [(row["id"], row["state"]) for row in board.json("ls")["sessions"]] == [("real", "working")]

    def test_its_folder_is_printed_without_control_characters(self, board, agent):
        printed = board.run("ls").stdout
        assert "real" in printed and "\x1b" not in printed

    def test_its_ask_shows_but_is_answered_only_in_its_own_terminal(self, board, agent):
        register(board, agent, status="waiting", waitingFor="permission prompt")
        ask = board.ask("real", "dialog")
        assert ask["text"] == "It waits in its own terminal: permission prompt"
        for refused in (["answer", ask["key"], "--text", "yes"], ["stop", "real"], ["rm", "real"]):
            assert board.refusal(*refused)["code"] == "not_supported"

    def test_its_finished_turn_has_no_ask_and_is_unseen_until_it_is_seen(self, board, agent):
        for status, state in (("waiting", "asks"), ("busy", "working"), ("idle", "idle")):
            register(board, agent, status=status)
            row = board.row("real", lambda row, state=state: row["state"] == state)
        assert row["unseen"] and not board.feed.asks
        assert not board.json("seen", "real")["session"]["unseen"]

    def test_a_setting_hides_it(self, board, agent):
        for config, count in (("sessions.show_elsewhere = false", 0), ("", 1)):
            board.configure(config)
            board.json("harnesses")
            assert len(board.json("ls")["sessions"]) == count

    def test_it_goes_with_its_process_if_there_is_nothing_to_resume(self, board, agent):
        feed = board.feed
        kill(agent.pid)
        feed.wait(lambda: not feed.sessions)


def test_an_agent_in_our_shell_that_the_registry_names_first_keeps_its_last_words_fresh(board):
    (registry := board.home / ".claude/sessions").mkdir(parents=True)
    write_script(
        board.home / "claude", "echo $$ > pid; exec bash -c 'exec -a claude sh -c \"echo up; read _\"'"
    )
    session, talk = board.start("shell"), Transcript(board.home)
    board.json("type", session, "~/claude\r")
    board.row(session, lambda row: row["harness"] == "claude")
    # History has looked for its conversation by now, and found none.
    board.json("history")
    pid = int((board.project / "pid").read_text())
    entry = {"pid": pid, "cwd": str(board.project), "startedAt": time.time() * 1000, "sessionId": talk.id}
    (registry / f"{pid}.json").write_text(json.dumps(entry))
    board.row(session, lambda row: row["conversationId"] == talk.id)
    for words in ("First.", "Second."):
        talk.write(talk.prompt("Go on"), talk.reply(words))
        board.row(session, lambda row, words=words: row["lastWords"] == words)
