"""A session's token bounds what its program may do."""

import subprocess
import sys

import psutil
import pytest

from support import toy
from support.board import eventually
from support.calls import environment_of
from support.programs import ScriptedProgram, report

pytestmark = pytest.mark.slow


def as_session(board, session):
    environment = environment_of(board.show(session))
    return {name: environment[name] for name in ("CALLBOARD_TOKEN", "CALLBOARD_SESSION_ID")}


def test_an_agent_cannot_answer_a_permission_by_any_route(board):
    board.configure(toy.CONFIG)
    agent = board.start("toy")
    env = as_session(board, agent)
    child = board.start("toy", env=env)
    for session in (agent, child):
        board.json("send", session, "ask it", env=env)
        key = board.ask(session)["key"]
        assert board.refusal("answer", key, "--choice", "allow", env=env)["code"] == "forbidden"
        assert board.refusal("type", session, "1", env=env)["code"] == "forbidden"
        assert board.refusal("attach", session, env=env)["code"] == "forbidden"
        assert board.refusal("send", session, "1", env=env)["code"] == "dialog_open"
    assert "ran" not in (board.project / "acts.log").read_text()

    script = ScriptedProgram(board, env=env)
    script.say(report("blocked", "May I?", kind="permission"))
    key = board.ask(script.id)["key"]
    for state in ("blocked", "working", "clear"):
        assert board.refusal("report", state, "--session", script.id, env=env)["code"] == "forbidden"
    assert board.ask(script.id)["key"] == key
    assert board.json("report", "working", env=script.environment())["session"]["state"] == "working"


def test_an_agent_drives_only_itself_and_its_children(board):
    board.configure("sessions.max_children = 1")
    agent, stranger = ScriptedProgram(board), ScriptedProgram(board)
    env = as_session(board, agent.id)
    assert board.json("show", "self", env=env)["session"]["id"] == agent.id
    child = ScriptedProgram(board, env=env)
    assert board.refusal("start", "--", "cat", env=env)["code"] == "too_many_sessions"
    for program in (child, stranger):
        program.say(report("blocked", "Name?"))
    assert (
        board.refusal("answer", board.ask(stranger.id)["key"], "--text", "x", env=env)["code"] == "forbidden"
    )
    for verb, *more in (["stop"], ["rm"], ["text"], ["type", "x"], ["send", "x"], ["explain"], ["keep"]):
        assert board.refusal(verb, stranger.id, *more, env=env)["code"] == "forbidden", verb
    answering = board.popen("answer", board.ask(child.id)["key"], "--text", "Ada", env=env)
    child.wait_to_hear(b"Ada\r")
    board.json("stop", child.id, env=env)
    answering.wait(60)


def test_an_agents_prompt_is_never_a_harnesss_command(board):
    board.configure(toy.CONFIG)
    env = as_session(board, agent := board.start("toy"))
    for text in ("!touch ran", "\n /permissions", "\ufeff!ls"):
        assert board.refusal("send", agent, text, env=env)["code"] == "forbidden"
    assert board.refusal("start", "toy", "--prompt", "!ls", env=env)["code"] == "forbidden"
    board.json("send", agent, "fail Error: it broke", env=env)
    key = board.ask(agent, "failure")["key"]
    assert board.refusal("answer", key, "--text", "/config", env=env)["code"] == "forbidden"
    assert board.json("send", agent, "/help")["delivery"] == "confirmed"
    key = board.json("ask", "Which folder?", env=env)["key"]
    assert board.json("answer", key, "--text", "/srv", env=env)["delivery"] == "confirmed"


def test_a_token_stays_with_its_connection(board):
    agent, client = board.start("--", "cat"), board.rpc()
    client.call("initialize", token=as_session(board, agent)["CALLBOARD_TOKEN"])
    client.call("initialize")
    client.request("shutdown", force=True)
    assert client.response()["error"]["data"]["code"] == "forbidden"


def test_a_shell_has_the_persons_rights_except_while_a_harness_runs_in_it(board):
    board.configure(toy.CONFIG)
    shell = board.start("shell")
    env = as_session(board, shell)
    board.json("mute", "--off", env=env)
    persons_own = board.start("--", "cat", env=env)
    board.json("type", shell, f"{sys.executable} {toy.__file__}\r")
    board.wait(shell, "idle")
    assert board.refusal("mute", "--off", env=env)["code"] == "forbidden"
    agents_shell = board.start("shell", env=env)
    assert board.refusal("stop", persons_own, env=env)["code"] == "forbidden"
    assert board.refusal("mute", "--off", env=as_session(board, agents_shell))["code"] == "forbidden"
    watcher = board.rpc()
    watcher.call("initialize", token=env["CALLBOARD_TOKEN"])
    watcher.call("feed/watch")
    board.json("send", shell, "work", env=env)
    for name in ("one", "two"):
        assert board.json("send", shell, f"touch {name}", "--queue", env=env)["delivery"] == "queued"
    psutil.Process(board.show(shell)["pid"]).children()[0].kill()
    # The shell would run what was queued for the harness, and with the person's rights.
    board.row(shell, lambda row: row["unsent"] == ["touch one", "touch two"])
    assert not (board.project / "one").exists()
    eventually(lambda: board.run("mute", "--off", env=env).returncode == 0)
    elsewhere = board.start("--cwd", board.home, "--", "cat")
    watcher.call("version")
    assert shell in str(watcher.notifications) and elsewhere not in str(watcher.notifications)


def test_a_forged_or_void_token_is_refused(board):
    agent = ScriptedProgram(board)
    token = as_session(board, agent.id)["CALLBOARD_TOKEN"]
    assert not any(
        token.encode() in path.read_bytes() for path in board.callboard_home.rglob("*") if path.is_file()
    )
    client = board.rpc()
    client.request("initialize", token=f"{agent.id}.forged")
    client.request("ls")
    client.request("hook", token="forged", id="1", payload="")
    assert [client.response()["error"]["data"]["code"] for _ in range(3)] == ["bad_token"] * 3
    other_home = {"CALLBOARD_TOKEN": token, "CALLBOARD_HOME": str(board.root / "other")}
    assert board.json("ls", env=other_home) == {"sessions": []}
    board.json("shutdown", env=other_home)
    board.json("stop", agent.id)
    assert board.json("status", env={"CALLBOARD_TOKEN": token})["sidecar"]
    assert board.refusal("ls", env={"CALLBOARD_TOKEN": token})["code"] == "bad_token"


def test_without_a_sidecar_a_hook_is_silent_and_approves_nothing(board):
    env = as_session(board, ScriptedProgram(board).id)
    board.power_off()
    hook = [board.callboard_home / "state" / "hook", "--hold"]
    done = subprocess.run(hook, env=env, input=b"{}", capture_output=True, timeout=60)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert board.processes() == []
