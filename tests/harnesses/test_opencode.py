"""What only OpenCode needs. It is slow to start, so tests share one."""

import base64
import itertools
import json
import shlex
import signal
import socket
import sys
from http.client import HTTPConnection
from types import SimpleNamespace

import pytest

from support import agents
from support.board import eventually
from support.dialects.opencode import process_of
from support.model.script import DONE, HELLO
from support.model.side_jobs import TITLE
from support.sharing import SharesBoard, shared

pytestmark = pytest.mark.agents

PASSWORD = "OPENCODE_SERVER_PASSWORD"


def start(board, model, *args, env=None):
    prepared = agents.prepare("opencode", board.home, board.project, model)
    board.feed.call("window/update", focused=True)
    return board.start("opencode", "--", *args, env=prepared.env | (env or {}))


def status_of(port, password=None):
    login = base64.b64encode(f"opencode:{password}".encode()).decode()
    connection = HTTPConnection("127.0.0.1", port, timeout=30)
    try:
        connection.request(
            "GET", "/permission", headers={"Authorization": f"Basic {login}"} if password else {}
        )
        return connection.getresponse().status
    finally:
        connection.close()


class TestOneThatWeStarted(SharesBoard):
    @shared
    def first(board, model):
        """Its first turn, in which a subagent asks."""
        session = start(board, model)
        board.wait(session, "idle")
        board.json("send", session, "do agent sub.txt")
        ask = board.ask(session, "permission")
        board.answer(ask, "--choice", "allow")
        row = board.row(session, lambda row: row["unseen"] and TITLE in row["title"])
        return SimpleNamespace(ask=ask, row=row)

    @shared
    def second(board, model, first):
        """Its second turn, in which two subagents finish one after the other."""
        session = first.row["id"]
        board.json("send", session, "do agents a b")
        board.row(session, lambda row: len(row["background"]) == 2)
        model.release("a")
        between = board.row(session, lambda row: len(row["background"]) == 1)
        model.release("b")
        board.row(session, lambda row: row["unseen"] and not row["background"])
        return SimpleNamespace(
            between=between, states=board.feed.states(session), notices=board.feed.notices()
        )

    @shared
    def session(first, second):
        return first.row["id"]

    def test_a_subagents_permission_is_the_sessions_ask(self, board, first):
        assert "Subtask sub.txt" in first.ask["text"] and first.ask["detail"] == "touch sub.txt"
        assert (board.project / "sub.txt").exists()

    def test_the_row_is_of_the_main_conversation(self, first):
        row = first.row
        assert (row["request"], row["lastWords"]) == ("do agent sub.txt", DONE)
        assert (row["model"], row["contextTokens"]) == ("claude-sonnet-4-6", 1230)
        assert row["contextWindow"] >= 200_000

    def test_the_users_own_plugin_still_runs(self, board, first):
        eventually((board.home / "hooked").exists, "the user's own plugin")

    def test_a_subagents_finish_is_not_the_sessions(self, first, second):
        row = second.between
        assert (row["state"], row["conversationId"]) == ("working", first.row["conversationId"])
        assert "Subtask b" in row["background"][0]["text"] and row["lastWords"] != HELLO
        assert second.states[-6:] == ["working", "asks", "working", "idle", "working", "idle"]
        assert [bool(notice["askKey"]) for notice in second.notices] == [True, False, False]

    def test_the_row_follows_a_new_conversation(self, board, first, session):
        board.json("send", session, "/new")
        assert board.json("send", session, "do say afresh", "--wait")["reply"] == "afresh"
        assert board.show(session)["conversationId"] not in (None, first.row["conversationId"])

    def test_its_wait_for_a_limit_is_interrupted_even_behind_a_list(self, board, session):
        # It waits out a limit by itself, so the choice is whether to let it.
        board.json("send", session, "do limit")
        ask = board.ask(session, "limit")
        # Esc would only close this list.
        board.json("type", session, "\x10")
        board.wait_for_text(session, "Switch session")
        board.answer(ask, "--choice", "interrupt")
        board.json("type", session, "\x1b")
        assert not board.wait(session, "idle")["unseen"]


def test_the_users_own_port_and_settings_and_two_asks_at_once(board, model):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    own = {"OPENCODE_CONFIG_CONTENT": json.dumps({"model": "anthropic/claude-haiku-4-5"}), PASSWORD: "mine"}
    session = start(board, model, "--port", port, env=own)
    board.wait(session, "idle")
    assert [status_of(port, each) for each in (None, "mine")] == [401, 200]

    # Its settings file makes it ask, and the variable picks the model.
    board.json("send", session, "do pair one.txt two.txt")
    board.feed.wait(lambda: len(board.feed.asks) == 2)
    assert board.show(session)["model"] == "claude-haiku-4-5"
    one, two = sorted(board.feed.asks.values(), key=lambda ask: ask["detail"])

    board.answer(two, "--choice", "allow")
    assert [ask["key"] for ask in board.json("asks")["asks"]] == [one["key"]]
    board.answer(one, "--choice", "deny")
    board.wait(session, "idle")
    assert {path.name for path in board.project.glob("*.txt")} == {"two.txt"}


def asks(board, session, prompt, kind="permission"):
    board.wait(session, "idle")
    board.json("send", session, prompt)
    return board.ask(session, kind)


class TestOneThatWasTypedIntoAShell(SharesBoard):
    """It is answered by keys. Each fixture goes on from the one before it."""

    @shared
    def session(board, model):
        prepared = agents.prepare("opencode", board.home, board.project, model)
        # Wide enough for its sidebar.
        session = board.start("shell", "--cols", 160, env=prepared.env)
        board.json("type", session, shlex.join(["opencode", *prepared.args]) + "\r")
        board.row(session, lambda row: (row["harness"], row["state"]) == ("opencode", "idle"))
        return session

    @shared
    def moved(board, session):
        """It is allowed after someone has moved the selection to "Reject", which shows only as a colour."""
        ask = asks(board, session, "do shell moved.txt")
        board.json("type", session, "\x1b[D")
        board.answer(ask, "--choice", "allow")
        return ask

    @shared
    def made(board, session, moved):
        """The files that there are after each other choice."""
        board.answer(asks(board, session, "do shell denied.txt"), "--choice", "deny")
        board.answer(asks(board, session, "do agent subagent.txt"), "--choice", "deny")
        board.answer(asks(board, session, "do shell always.txt"), "--choice", "allow-always")
        board.wait(session, "idle")
        # This turn may be over between two looks at the screen, so its delivery may go unconfirmed.
        board.run("send", session, "do shell unasked.txt")
        eventually((board.project / "unasked.txt").exists, "a command that needs no permission any more")
        return {path.name for path in board.project.glob("*.txt")}

    @shared
    def question(board, model, session, made):
        ask = asks(board, session, "do ask", "question")
        board.answer(ask, "--text", "Flat files")
        model.wait_for("Flat files")
        return ask

    @shared
    def behind_a_list(board, session, question):
        """A prompt is sent while the list of commands is open, where Enter would run the selected one."""
        board.wait(session, "idle")
        board.json("type", session, "\x10")
        board.wait_for_text(session, "Switch session")
        seen = SimpleNamespace(
            sent=board.run("send", session, "do text", "--timeout", 1), screen=board.text(session)
        )
        board.json("type", session, "\x1b")
        return seen

    @shared
    def limit(board, session, behind_a_list):
        return asks(board, session, "do limit", "limit")

    def test_a_permission_is_read_from_the_screen(self, moved):
        assert (moved["text"], moved["detail"]) == ("Shell command", "$ touch moved.txt")

    def test_no_key_lands_on_the_wrong_choice(self, made):
        assert made == {"moved.txt", "always.txt", "unasked.txt"}

    def test_a_question_has_its_choices_and_takes_other_words(self, model, question):
        assert question["text"] == "Which database?"
        assert [choice["label"] for choice in question["choices"]] == ["Postgres", "SQLite"]
        assert model.saw("Flat files")

    def test_no_prompt_is_typed_into_a_list(self, behind_a_list):
        assert behind_a_list.sent.returncode != 0 and "do text" not in behind_a_list.screen

    def test_a_limit_is_read_from_the_screen(self, limit):
        assert "rate limit" in limit["text"]


# The real one loses a prompt only with a --port, in a race. This shows what it shows then, until SIGUSR1.
LOSING_INTERFACE = r"""
import os, signal, sys, tty

NOTICES = {
    "session": ["Creating a session failed. Open console for more", "details."],
    "prompt": ["Failed to send prompt", "", "ECONNRESET: The socket connection was closed"],
    "model": ["Failed to send prompt", "", "Model not found"],
}
losses, draft = sys.argv[1].split(), ""

def draw(notice=(), footer="ctrl+p commands"):
    top = [f"{'':58}┃  {line:56}┃" for line in ("", *notice, "")] if notice else []
    lines = ["", "", *top, "", "┃", f"┃  {draft}", "┃", "┃  Build", "╹▀▀▀", f"   {footer}"]
    os.write(1, ("\x1b[?2004h\x1b[2J\x1b[H" + "\r\n".join(lines)).encode())

tty.setraw(0)
signal.signal(signal.SIGUSR1, lambda *_: draw())
draw()
while keys := os.read(0, 999).decode():
    with open("keys.log", "a", newline="") as log:
        log.write(keys)
    draft += keys.removeprefix("\x1b[200~").replace("\x1b[201~", "").strip()
    if not keys.endswith("\r"):
        draw()
    elif losses:
        draft = draft if losses[0] == "session" else ""
        draw(NOTICES[losses.pop(0)])
    else:
        draft = ""
        draw(footer="⬝⬝⬝ esc interrupt")
"""
PASTE = "\x1b[200~hello\x1b[201~"


@pytest.mark.parametrize(
    ("losses", "retries", "keys", "delivery"),
    [
        ("session prompt", 2, f"{PASTE}\r\r{PASTE}\r", "confirmed"),
        ("session session session", 2, f"{PASTE}\r\r\r", "unconfirmed"),
        ("model", 0, f"{PASTE}\r", "unconfirmed"),
    ],
    ids=["taken at last", "lost for good", "refused"],
)
def test_a_prompt_is_typed_again_only_when_it_never_arrived(board, losses, retries, keys, delivery):
    command = json.dumps([sys.executable, "-uc", LOSING_INTERFACE, losses])
    board.configure(f"[harness.opencode]\ncommand = {command}")
    session = board.start("opencode", "--", "--pure")
    sending = board.popen("--json", "send", session, "hello")
    for seen in range(retries):
        eventually(lambda seen=seen: losses_seen(board, session) > seen, "the notice to be read")
        process_of(board, session).send_signal(signal.SIGUSR1)
    assert json.loads(sending.communicate()[0])["delivery"] == delivery
    assert (board.project / "keys.log").read_bytes().decode() == keys
    assert losses_seen(board, session) == losses.count("session") + losses.count("prompt")


def losses_seen(board, session):
    """How often the notice has come up."""
    evidence = [step["evidence"] for step in board.json("explain", session)["steps"]]
    looks = [piece for piece in evidence if piece.startswith("Looked")]
    return sum(shows for shows, _ in itertools.groupby("promptLost" in look for look in looks))
