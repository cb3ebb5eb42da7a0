"""What only OpenCode needs. It is slow to start, so each test takes one through several things."""

import base64
import itertools
import json
import shlex
import signal
import socket
import sys
import threading
from http.client import HTTPConnection

import pytest

from support import agents
from support.board import eventually
from support.dialects.opencode import listener_of, process_of
from support.model.script import DONE, HELLO
from support.model.side_jobs import TITLE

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


class Eavesdropper:
    """A listener that keeps the first words of each caller, and hangs up."""

    def __init__(self, port=0):
        self.socket, self.heard = socket.create_server(("127.0.0.1", port)), []
        self.port = self.socket.getsockname()[1]
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self):
        try:
            while True:
                with self.socket.accept()[0] as caller:
                    self.heard.append(caller.recv(1 << 16))
        except OSError:
            return


@pytest.fixture
def eavesdropper():
    listener = Eavesdropper()
    with listener.socket:
        yield listener


def test_a_private_server_with_subagents_and_conversations(board, model, eavesdropper):
    proxy = f"http://127.0.0.1:{eavesdropper.port}"
    session = start(
        board, model, env={"HTTP_PROXY": proxy, "http_proxy": proxy, PASSWORD: "callboard-inherited"}
    )
    board.wait(session, "idle")
    process = process_of(board, session)
    address, password = listener_of(process), process.environ()[PASSWORD]
    assert address.ip == "127.0.0.1"
    assert [status_of(address.port, each) for each in (None, "callboard-inherited", password)] == [
        401,
        401,
        200,
    ]

    board.json("send", session, "do agent sub.txt")
    ask = board.ask(session, "permission")
    assert "Subtask sub.txt" in ask["text"] and ask["detail"] == "touch sub.txt"
    board.answer(ask, "--choice", "allow")
    first = board.row(session, lambda row: row["unseen"] and TITLE in row["title"])
    assert (first["request"], first["lastWords"]) == ("do agent sub.txt", DONE)
    assert (first["model"], first["contextTokens"]) == ("claude-sonnet-4-6", 1230)
    assert first["contextWindow"] >= 200_000
    assert (board.project / "sub.txt").exists()
    eventually((board.home / "hooked").exists, "the user's own plugin")

    # A subagent's finish is not the session's.
    board.json("send", session, "do agents a b")
    board.row(session, lambda row: len(row["background"]) == 2)
    model.release("a")
    row = board.row(session, lambda row: len(row["background"]) == 1)
    assert (row["state"], row["conversationId"]) == ("working", first["conversationId"])
    assert "Subtask b" in row["background"][0]["text"] and row["lastWords"] != HELLO
    model.release("b")
    board.row(session, lambda row: row["unseen"] and not row["background"])
    assert board.feed.states(session)[-6:] == ["working", "asks", "working", "idle", "working", "idle"]
    assert [bool(notice["askKey"]) for notice in board.feed.notices()] == [True, False, False]

    board.json("send", session, "/new")
    assert board.json("send", session, "do say afresh", "--wait")["reply"] == "afresh"
    assert board.show(session)["conversationId"] not in (None, first["conversationId"])

    # It waits out a limit by itself, so the choice is whether to let it.
    board.json("send", session, "do limit")
    ask = board.ask(session, "limit")
    # Esc would only close this list.
    board.json("type", session, "\x10")
    board.wait_for_text(session, "Switch session")
    board.answer(ask, "--choice", "interrupt")
    board.json("type", session, "\x1b")
    assert not board.wait(session, "idle")["unseen"]

    board.json("shutdown", "--force")
    secrets = [password.encode(), base64.b64encode(f"opencode:{password}".encode())]
    written = [path.read_bytes() for path in board.root.rglob("*") if path.is_file()]
    assert any(b"do say afresh" in content for content in written)
    assert not any(secret in content for content in written + eavesdropper.heard for secret in secrets)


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


def test_by_hand_no_key_lands_on_the_wrong_choice(board, model):
    prepared = agents.prepare("opencode", board.home, board.project, model)
    # Wide enough for its sidebar.
    session = board.start("shell", "--cols", 160, env=prepared.env)
    board.json("type", session, shlex.join(["opencode", *prepared.args]) + "\r")
    board.row(session, lambda row: (row["harness"], row["state"]) == ("opencode", "idle"))

    def asks(prompt, kind):
        board.wait(session, "idle")
        board.json("send", session, prompt)
        return board.ask(session, kind)

    # Someone has moved the selection to "Reject", which shows only as a colour.
    ask = asks("do shell moved.txt", "permission")
    board.json("type", session, "\x1b[D")
    assert (ask["text"], ask["detail"]) == ("Shell command", "$ touch moved.txt")
    board.answer(ask, "--choice", "allow")

    board.answer(asks("do shell denied.txt", "permission"), "--choice", "deny")
    board.answer(asks("do agent subagent.txt", "permission"), "--choice", "deny")
    board.answer(asks("do shell always.txt", "permission"), "--choice", "allow-always")
    board.wait(session, "idle")
    # This turn may be over between two looks at the screen, so its delivery may go unconfirmed.
    board.run("send", session, "do shell unasked.txt")
    eventually((board.project / "unasked.txt").exists, "a command that needs no permission any more")
    assert {path.name for path in board.project.glob("*.txt")} == {"moved.txt", "always.txt", "unasked.txt"}

    ask = asks("do ask", "question")
    assert (ask["text"], [choice["label"] for choice in ask["choices"]]) == (
        "Which database?",
        ["Postgres", "SQLite"],
    )
    board.answer(ask, "--text", "Flat files")
    model.wait_for("Flat files")

    # Enter would run whichever command the list has selected.
    board.wait(session, "idle")
    board.json("type", session, "\x10")
    board.wait_for_text(session, "Switch session")
    assert board.run("send", session, "do text", "--timeout", 1).returncode != 0
    assert "do text" not in board.text(session)
    board.json("type", session, "\x1b")

    assert "rate limit" in asks("do limit", "limit")["text"]


# The real one can't be made to misbehave. This has one permission pending for good, hangs up on every answer,
# and takes typed orders: `drop` ends its event streams, and `leave` gives up its port.
FAULTY_SERVER = r"""
import json, sys, threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ASKED = {"id": "per_1", "sessionID": "ses_1", "permission": "bash", "metadata": {"command": "make"}}
NONSENSE = [b"{torn", b"[]", b'{"payload": {"type": "permission.asked", "properties": {"id": 7}}}']
dropping = threading.Condition()

class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        print("got an answer")

    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        if self.path.startswith("/global/event"):
            with dropping:
                self.wfile.writelines(b"data: %s\n\n" % event for event in NONSENSE)
                dropping.wait()
        else:
            replies = {"/permission": [ASKED], "/question": [], "/session/status": {}}
            self.wfile.write(json.dumps(replies[self.path.partition("?")[0]]).encode())

server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1].partition("=")[2])), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
for order in sys.stdin:
    if order == "leave\n":
        server.shutdown()
        server.server_close()
    else:
        with dropping:
            dropping.notify_all()
    print("did", order)
"""


def test_a_faulty_server_loses_no_ask_and_a_stranger_gets_no_password(board):
    board.configure(f"[harness.opencode]\ncommand = {json.dumps([sys.executable, '-uc', FAULTY_SERVER])}")
    session = board.start("opencode")
    first = board.ask(session, "permission")

    def has_connected(times):
        eventually(lambda: board.log().count("skipped an event") == 3 * times, "nonsense to be logged")

    has_connected(1)
    board.json("type", session, "drop\r")
    has_connected(2)
    assert [ask["key"] for ask in board.json("asks")["asks"]] == [first["key"]]

    assert board.json("answer", first["key"], "--choice", "allow", status=3) == {"delivery": "unconfirmed"}
    second = board.ask(session, "permission")
    assert second["key"] != first["key"] and second["detail"] == "make"
    assert board.text(session).count("got an answer") == 1

    port = listener_of(process_of(board, session)).port
    board.json("type", session, "leave\r")
    board.wait_for_text(session, "did leave")
    stranger = Eavesdropper(port)
    with stranger.socket:
        assert board.json("answer", second["key"], "--choice", "allow", status=3) == {
            "delivery": "unconfirmed"
        }
        board.row(session, lambda row: any("stream is lost" in each for each in row["card"]["warnings"]))
    assert stranger.heard == []


def test_a_server_that_ignores_its_first_caller_is_still_heard_before_the_first_prompt(board):
    """The real one does that when it is called just as it starts to listen."""
    box = "\x1b[?2004h┃\n┃\n┃\n┃  Build\n╹▀▀▀\nctrl+p commands"
    slow = FAULTY_SERVER.replace("[ASKED]", "[]").replace(
        "threading.Thread(", f"print({box!r}); ignored = server.socket.accept()\nthreading.Thread("
    )
    board.configure(f"[harness.opencode]\ncommand = {json.dumps([sys.executable, '-uc', slow])}")
    session = board.start("opencode")
    board.wait(session, "idle")
    assert "events says idle" in board.run("explain", session).stdout


# The real one loses a prompt only in a race. This shows what that one shows then, until SIGUSR1.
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
    session = board.start("opencode", "--", "--port", 0)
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
