"""The plugin through which OpenCode is heard and answered: who can use it, and what happens without it."""

import json
import socket
import sys

import psutil
import pytest

from callboard.core.role import Role
from callboard.harnesses.base import Launch
from callboard.harnesses.opencode import launching
from callboard.system.home import Home
from support import agents, releases, work
from support.board import eventually, stalled
from support.calls import refused, token_of
from support.model import Call
from support.model.script import HELLO

# It notes what it has inherited, and what the sidecar says when it poses as the plugin.
PROBE = r"""
import json, os, socket, sys

descriptors = [int(each) for each in os.listdir("/dev/fd")]
inherited = [each for each in descriptors if os.path.exists(f"/dev/fd/{each}")]
terminals = [each for each in inherited if os.isatty(each)]
body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "plugin", "params": {}}).encode()
with socket.socket(socket.AF_UNIX) as sidecar:
    sidecar.connect(sys.argv[1])
    sidecar.sendall(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
    reply = json.loads(sidecar.recv(1 << 16).partition(b"\r\n\r\n")[2])
found = {"env": dict(os.environ), "descriptors": inherited, "terminals": terminals, "reply": reply}
json.dump(found, open("found.json", "w"))
"""


def is_heard(board, session):
    return "events says" in board.run("explain", session).stdout


@pytest.mark.agents
@pytest.mark.parametrize("command", [["opencode"], ["sh", "-c", "opencode; exit"]], ids=["bare", "wrapped"])
def test_a_command_that_it_runs_gets_no_way_to_answer(board, model, command):
    board.configure(f"[harness.opencode]\ncommand = {json.dumps(command)}\ntested = '99'")
    (board.project / "probe.py").write_text(PROBE)
    session = board.start_agent("opencode", model)
    run = Call("bash", {"command": f"{sys.executable} probe.py {board.socket_path}", "description": "Look"})
    # A new sidecar must still know which process is OpenCode's.
    board.kill_sidecar()
    board.json("send", session, model.script("probe", run))
    work.allow_all(board, session)

    found = json.loads((board.project / "found.json").read_text())
    assert found["reply"]["error"]["data"]["code"] == "not_harness"
    assert (sorted(found["descriptors"]), found["terminals"]) == ([0, 1, 2], [])
    assert not {"OPENCODE_SERVER_PASSWORD", "OPENCODE_CONFIG_CONTENT"} & found["env"].keys()
    root = psutil.Process(board.show(session)["pid"])
    sockets = [each for one in (root, *root.children(recursive=True)) for each in one.net_connections("all")]
    assert sockets and not [each for each in sockets if each.status == psutil.CONN_LISTEN]
    assert not [each for each in sockets if each.family == socket.AF_UNIX and each.laddr]
    assert is_heard(board, session)


@pytest.mark.agents
def test_its_start_waits_for_no_npm_registry(board, model):
    agent = agents.prepare("opencode", board.home, board.project, model)
    # As for someone who has no plugin, and so has never needed the install.
    (board.home / ".config/opencode/plugins/mine.js").unlink()
    (board.home / ".config/opencode/node_modules").rmdir()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(60)
        registry = {"npm_config_registry": f"http://127.0.0.1:{silent.getsockname()[1]}"}
        session = board.start("opencode", env=agent.env | registry)
        with silent.accept()[0]:
            assert board.json("send", session, "do text", "--wait")["reply"] == HELLO
            assert is_heard(board, session)


@pytest.mark.agents
def test_it_finishes_its_turn_while_the_sidecar_hangs(board, model):
    session = board.start_agent("opencode", model)
    board.json("send", session, "do hold")
    model.wait_for("do hold")
    with stalled(board.pid()):
        model.release()
        eventually((board.home / "hooked").exists, "the user's own plugin to hear of the end")
    assert board.finishes(session)["lastWords"] == HELLO


@pytest.mark.agents
def test_the_users_own_file_of_interface_settings_is_kept(board, model):
    agent = agents.prepare("opencode", board.home, board.project, model)
    (folder := board.home / "my é settings").mkdir()
    (folder / "mine.js").write_text(
        'import { writeFileSync } from "node:fs"\n'
        'export default { id: "mine", tui: async (_, { word }) => writeFileSync("loaded", word) }'
    )
    (folder / "word").write_text("kept")
    own = {"plugin": [["./mine.js", {"word": "{file:word}"}]], "keybinds": {"input_submit": "f5"}}
    (file := folder / "tui.jsonc").write_bytes(written := f"\ufeff// Mine\r\n{json.dumps(own)}".encode())
    session = board.start("opencode", env=agent.env | {"OPENCODE_TUI_CONFIG": str(file)})
    assert board.json("send", session, "do text", "--wait")["reply"] == HELLO
    assert is_heard(board, session)
    assert ((board.project / "loaded").read_text(), file.read_bytes()) == ("kept", written)


@pytest.fixture
def launch(tmp_path, monkeypatch):
    monkeypatch.setenv("CALLBOARD_HOME", str(tmp_path / "callboard"))
    (home := Home()).create()
    return Launch(home, [], {"OPENCODE_TUI_CONFIG": "tui.json"}, None, Role())


def test_a_child_session_starts_from_the_users_file_and_not_from_our_copy(tmp_path, launch):
    own = {"tui": {"plugin": ["theirs"]}, "attention": {"sounds": {"done": "ding.wav"}}}
    (tmp_path / "tui.json").write_text(json.dumps(own))
    assert launching.add_plugin(launch, str(tmp_path)) and launching.add_plugin(launch, str(tmp_path))
    copy = json.loads((tmp_path / launch.env["OPENCODE_TUI_CONFIG"]).read_text())
    assert copy["plugin"][1:] == ["theirs"]
    assert copy["attention"] == {"sounds": {"done": str(tmp_path / "ding.wav")}}


@pytest.mark.parametrize("text", ['{"scroll_speed": {env:SPEED}}', '{"plugin": 7}'])
def test_a_file_that_we_cannot_copy_stays_in_force(tmp_path, launch, text):
    (tmp_path / "tui.json").write_text(text)
    assert not launching.add_plugin(launch, str(tmp_path))
    assert launch.env == {"OPENCODE_TUI_CONFIG": "tui.json"}


def allow_on_screen(board, session, name):
    board.row(session, lambda _: any(ask["detail"] == f"$ touch {name}" for ask in board.feed.asks.values()))
    board.answer(board.ask(session, "permission"), "--choice", "allow")
    eventually((board.project / name).exists, "the command to run")


@pytest.mark.agents
@pytest.mark.parametrize("args", [["--pure"], []], ids=["pure", "switched off"])
def test_without_the_plugin_a_permission_is_answered_on_the_screen(board, model, args):
    agents._update(board.project / "tui.json", {"plugin_enabled": {"callboard": bool(args)}})
    session = board.start_agent("opencode", model, "--prompt", "do shell a.txt", args=args, ready=False)
    allow_on_screen(board, session, "a.txt")
    assert not is_heard(board, session)


@pytest.mark.agents
@pytest.mark.slow
def test_one_that_an_earlier_release_started_has_no_ask_missed(board, model, tmp_path):
    current, board.command = board.command, releases.command(releases.unpack("0.3.0", tmp_path / "release"))
    session = board.start_agent("opencode", model)
    board.json("send", session, "do shell before.txt")
    board.json("wait", session, "--state", "asks")

    board.command = current
    board.json("up")
    assert board.json("status")["version"] != "0.3.0"
    allow_on_screen(board, session, "before.txt")
    row = board.wait(session, "idle")
    assert "restart the session" in row["card"]["warnings"][0]
    board.json("send", session, "do shell after.txt")
    allow_on_screen(board, session, "after.txt")


# The real one can't be made to misbehave. This has one permission pending for good, sends nonsense among its
# events, and hangs up at every answer and at every line that is typed.
FAULTY_PLUGIN = r"""
import contextlib, json, os, socket, sys, threading

ASKED = {"id": "per_1", "sessionID": "ses_1", "permission": "bash", "metadata": {"command": "make"}}
REPLIES = {"permission.list": [ASKED], "question.list": [], "session.status": {}}
address = json.load(open(os.environ["OPENCODE_TUI_CONFIG"]))["plugin"][0][1]["socket"]

def send(**message):
    body = json.dumps(message).encode()
    sidecar.sendall(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))

def hang_up():
    for _ in sys.stdin:
        sidecar.sendall(b"Content-Length: 5\r\n\r\n{torn")

threading.Thread(target=hang_up, daemon=True).start()
while True:
    with socket.socket(socket.AF_UNIX) as sidecar, sidecar.makefile("rb") as stream:
        sidecar.connect(address)
        send(jsonrpc="2.0", id=1, method="plugin", params={})
        while header := stream.readline():
            message = json.loads(stream.read(int(header.split()[1]) + 2))
            if "result" in message:
                send(payload={"type": "permission.asked", "properties": {"id": 7}})
            elif message.get("method") in REPLIES:
                send(id=message["id"], status=200, data=REPLIES[message["method"]])
            else:
                print("got", message.get("method"))
                break
"""


@pytest.fixture
def faulty(board):
    board.configure(f"[harness.opencode]\ncommand = {json.dumps([sys.executable, '-uc', FAULTY_PLUGIN])}")
    return board.start("opencode")


def test_an_ask_keeps_its_key_through_nonsense_and_a_new_connection(board, faulty):
    ask = board.ask(faulty, "permission")
    board.json("type", faulty, "\r")
    eventually(lambda: board.log().count("skipped an event") == 2, "a second connection")
    assert [each["key"] for each in board.json("asks")["asks"]] == [ask["key"]]


def test_an_unconfirmed_answer_is_asked_for_again_and_never_repeated(board, faulty):
    first = board.ask(faulty, "permission")
    assert board.json("answer", first["key"], "--choice", "allow", status=3) == {"delivery": "unconfirmed"}
    second = board.ask(faulty, "permission")
    assert second["key"] != first["key"] and second["detail"] == "make"
    assert board.text(faulty).count("got permission.reply") == 1


def test_the_sessions_token_does_not_connect_its_plugin(board, faulty):
    client = board.rpc()
    client.call("initialize", token=token_of(board.show(faulty)))
    assert refused(client, "plugin").code == "not_harness"
