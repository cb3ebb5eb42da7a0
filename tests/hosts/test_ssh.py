"""Hosts, through a real OpenSSH client and server."""

import json
import os
import pty
import random
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from callboard import __version__
from callboard.rpc import schema
from support import agents, sshd
from support.board import command_line, eventually, is_running
from support.calls import ILL_TYPED, environment_of, refused, sample_params
from support.model.script import DONE
from support.programs import ScriptedProgram, report
from support.repos import Repo, ScriptedAgent
from support.tools import WHEELS, need
from support.transcripts import Transcript

pytestmark = pytest.mark.slow


def hosts(board, *args, status=0):
    """By name, or else the refusal."""
    done = board.run("hosts", args[0], "--json", *args[1:])
    assert done.returncode == status, done.stderr
    result = json.loads(done.stdout)
    return result["error"] if status else {host["name"]: host for host in result["hosts"]}


def ssh_processes(board):
    return [child for child in psutil.Process(board.pid()).children() if "--" in command_line(child)]


@pytest.mark.agents
def test_claude_on_a_host_is_answered_from_here_and_outlives_a_cut_link(board, box, model):
    agent = agents.prepare("claude", box.board.home, box.board.project, model)
    box.export(agent.env)
    feed = board.feed
    feed.call("window/update", focused=True)
    flags = ("--host", "box", "--cwd", box.board.project, "--name", "far")
    session = board.start("claude", *flags, "--", *agent.args, env={"OF_THE_LAPTOP": "secret"})
    row = board.wait("box:far", "idle")
    assert (row["id"], row["host"]) == (f"box:{box.board.show('far')['id']}", "box")
    environment = environment_of(row)
    assert (environment["HOME"], environment.get("OF_THE_LAPTOP")) == (str(box.board.home), None)

    board.json("send", session, "do shell first")
    first = board.ask(session)
    assert (first["kind"], first["detail"]) == ("permission", "touch first")
    assert board.json("answer", first["key"], "--choice", "allow") == {"delivery": "confirmed"}
    assert board.row(session, lambda row: row["unseen"])["lastWords"] == DONE
    assert (box.board.project / "first").exists()

    viewer = board.viewer(session)
    viewer.wait_for(b"first")
    assert len(ssh_processes(board)) == len(box.connections()) == 1
    board.json("send", session, "do edit second.html")
    second = board.ask(session)
    board.row(session, lambda row: row["state"] == "asks")

    box.cut()
    assert board.row(session, lambda row: row["stale"])["state"] == "asks"
    assert second["key"] in feed.asks
    refusal = board.refusal("answer", second["key"], "--choice", "allow")
    assert refusal["code"] == "host_lost" and "box" in refusal["message"]
    viewer.wait_for(b"The link to box is lost")
    viewer.type(b"\r")
    viewer.output.clear()

    box.start()
    assert board.row(session, lambda row: not row["stale"])["pid"] == row["pid"]
    viewer.wait_for(b"second")
    assert board.ask(session)["key"] == second["key"] and not (box.board.project / "second.html").exists()
    board.json("answer", second["key"], "--choice", "allow")
    board.row(session, lambda row: row["unseen"])
    assert (box.board.project / "second.html").exists() and is_running(row["pid"])
    told = [(notice["sessionId"], notice["askKey"]) for notice in feed.notices()]
    assert told == [(session, first["key"]), (session, None), (session, second["key"]), (session, None)]

    (page,) = board.row(session, lambda row: row["work"]["made"])["work"]["made"]
    (box.board.project / "second.html").write_bytes(content := random.Random(1).randbytes(600_000))
    assert not (board.callboard_home / "state" / "fetched").exists()
    copy = Path(board.json("fetch", session, page["path"])["path"])
    assert copy.is_relative_to(board.callboard_home) and copy.read_bytes() == content
    unlisted = str(box.board.project / "first")
    assert board.refusal("fetch", session, unlisted)["code"] == "not_listed"
    assert refused(box.board.rpc(), "peer/read", session="far", path=unlisted).code == "not_listed"

    viewer.type(b"typed-from-afar")
    box.board.wait_for_text("far", "typed-from-afar")


def test_machines_that_list_each_other_keep_their_sessions_apart(board, ssh, machines):
    box = machines("box", more="AllowStreamLocalForwarding no")
    back = sshd.Client(box.board)
    ssh.know("box", box)
    ssh.know("twin", box)
    laptop = sshd.Machine(board)
    try:
        back.know("laptop", laptop)
        ssh.know("mirror", laptop)
        near, far = ScriptedProgram(board, "--name", "box:api"), ScriptedProgram(box.board, "--name", "api")
        hosts(board, "add", "box")
        hosts(box.board, "add", "laptop")
        assert [hosts(board, "add", name, status=1)["code"] for name in ("twin", "mirror")] == [
            "same_machine"
        ] * 2
        here, there, remote = board.feed, box.board.feed, f"box:{far.id}"
        here.catch_up()
        there.catch_up()
        assert set(here.sessions) == {near.id, remote}
        assert set(there.sessions) == {far.id, f"laptop:{near.id}"}

        assert refused(here, "stop", session="box:api").code == "ambiguous_session"
        assert refused(here, "stop", session="api").code == "unknown_session"
        assert refused(here, "stop", session=far.id).code == "unknown_session"
        assert refused(here, "stop", session=f"box:laptop:{near.id}").code == "unknown_session"
        assert here.call("show", session=remote[:8])["session"]["id"] == remote
        assert there.call("show", session="laptop:box:api")["session"]["id"] == f"laptop:{near.id}"

        as_agent = board.rpc()
        as_agent.call("initialize", token=near.environment()["CALLBOARD_TOKEN"])
        assert refused(as_agent, "type", session=remote, text="x").code == "forbidden"
        assert refused(as_agent, "start", host="box", args=["cat"], cwd="/", env={}).code == "forbidden"

        declared = here.call("ask", session=remote, text="Deploy?", choice=["Yes"])["key"]
        assert board.ask(remote)["key"] == declared
        here.call("answer", key=declared, choice=["1"])
        assert refused(here, "answer", key=declared, choice=["1"]).code == "stale_ask"
        far.say(report("working") + report("done"))
        board.row(remote, lambda row: row["unseen"])
        here.call("window/update", focused=True, watching=remote, id="w", tabs=[{"session": remote}])
        box.board.row(far.id, lambda row: not row["unseen"])
        assert board.row(remote, lambda row: not row["unseen"])["windows"] == ["w"]

        # Its sshd forwards no socket, so a viewer takes a session of the shared connection.
        board.viewer(remote).type(b"keys")
        far.wait_to_hear(b"keys")
        assert len(box.connections()) == 1
        assert f"`callboard stop {remote}`" in str(refused(here, "rm", session=remote))
        assert here.call("stop", session=remote)["session"]["state"] == "ended"
        assert here.call("rm", session=remote) == {"id": remote}
        here.wait(lambda: remote not in here.sessions)
        assert near.heard() == b""
    finally:
        laptop.cut()


def test_every_verb_fares_on_a_remote_session_as_it_does_over_there(board, box):
    methods = [
        method
        for method in schema.document()["methods"]
        if {"session", "ask_key"} & {param.get("x-role") for param in method["params"]}
    ]
    # The ask is answered before the session is typed at, and that is ended last.
    methods.sort(key=lambda method: {"detail": -2, "answer": -1, "stop": 1, "rm": 2}.get(method["name"], 0))

    def outcomes(caller, prefix):
        session = box.board.start("--", "cat")
        key = box.board.json("ask", "Go on?", "--session", session)["key"]
        caller.ask(prefix + session)
        own = {
            "session": prefix + session,
            "ask_key": prefix + key,
            "cwd": str(box.board.project),
            "env": board.env,
        }
        for method in methods:
            with caller.rpc() as client:
                client.request(method["name"], **sample_params(method, own))
                response = client.response()
            assert response.get("error", {}).get("code") != ILL_TYPED, response
            yield method["name"], response["error"]["data"]["code"] if "error" in response else "done"

    from_here, over_there = dict(outcomes(board, "box:")), dict(outcomes(box.board, ""))
    # A host can't know of the windows here, so it takes a status line with none of its own.
    assert from_here == over_there | {"notify": "done"}
    assert not {"internal", "unknown_session"} & set(over_there.values())


def test_a_host_keeps_its_place_through_restarts_and_its_switches(board, box):
    far = f"box:{ScriptedProgram(box.board).id}"
    watcher = board.rpc()
    listed = watcher.call("hosts/ls", watch=True)["hosts"][1]
    assert (listed["state"], listed["sessions"], listed["version"]) == ("live", 1, __version__)
    assert listed["load"] >= 0 and 0 < listed["freeMemory"] <= psutil.virtual_memory().total

    # A folder under this home that is not there is looked for under that one.
    (box.board.home / "api").mkdir()
    assert hosts(board, "prefer", "box")["box"]["preferred"]
    started = board.json("start", "--host", "auto", "--cwd", board.home / "api", "--", "cat")
    assert (started["session"]["host"], started["session"]["cwd"]) == ("box", str(box.board.home / "api"))
    assert started["hostReason"].startswith("box ") and "GiB free" in started["hostReason"]
    assert board.refusal("start", "--host", "nowhere", "--", "cat")["code"] == "unknown_host"
    while watcher.message()["params"]["hosts"][1]["sessions"] != 2:
        pass

    box.cut()
    board.row(far, lambda row: row["stale"])
    board.json("restart")
    assert board.show(far)["stale"] and hosts(board, "ls")["box"]["preferred"]
    waiting = board.popen("wait", far, "--match", "ready")
    box.start()
    assert waiting.wait(60) == 0

    box.board.json("shutdown", "--force")
    eventually(lambda: "shut down" in hosts(board, "ls")["box"]["reason"])
    assert not ssh_processes(board) and box.board.pid() is None
    assert hosts(board, "enable", "box")["box"]["state"] == "live"

    assert hosts(board, "disable", "box")["box"]["state"] == "disabled"
    assert board.json("ls", "--all") == {"sessions": []}
    assert board.refusal("text", far)["code"] == "host_disabled"
    assert list(hosts(board, "rm", "box")) == [socket.gethostname().split(".")[0]]
    eventually(lambda: not ssh_processes(board) and not box.connections())


def test_conversations_and_projects_of_a_host_take_their_verbs(board, box):
    far, here = box.board, board.feed
    far.configure('[harness.claude]\ncommand = ["sh", "-c", "cat", "sh"]')
    repo = Repo.create(far.home / "api", {"a.txt": "one\n"})
    saved = Transcript(far.home, repo.path)
    saved.write(saved.prompt("Mend the parser"), saved.reply("Mended."))

    def call(verb, **params):
        return here.call(verb, **params, env={})["session"]

    session = call("resume", session=f"box:{saved.id}")["id"]
    for reference in (session, f"box:{saved.id}"):
        entries = here.call("log", session=reference)["entries"]
        assert [each["text"] for each in entries] == ["Mend the parser", "Mended."]
    assert here.call("reply", session=session)["reply"] == "Mended."
    assert here.call("work", session=session)["conversationId"] == saved.id
    made = [call("fork", session=session), call("handoff", session=session, harness="claude")]
    assert [(each["host"], each["cwd"]) for each in made] == [("box", str(repo.path))] * 2
    assert here.call("notify", session=session, text="Linting")["session"]["statusLine"] == "Linting"
    assert here.call("prompt/files", session=session, query="at")["paths"] == ["a.txt"]
    here.call("stop", session=session)
    assert call("reopen")["id"] == session

    # The same folder is a project here too, and no id may lead from that one to this.
    project = here.call("projects/show", project="box:api")["project"]["id"]
    assert project == here.sessions[session]["place"]["project"] == f"box:{repo.path}"
    assert here.call("projects/set", project=project, goal="Ship")["project"]["id"] == project
    assert here.call("projects/show", project=str(repo.path))["project"]["goal"] == ""
    by_path = board.json("start", "--host", "box", "--project", "./api", "--", "cat", cwd=board.home)
    by_name = call("start", host="auto", project="api", worktree="fix", args=["sh"])
    assert by_path["session"]["place"]["project"] == by_name["place"]["project"] == project
    (worktree,) = here.call("worktree/list", project=project)["worktrees"]
    assert worktree["sessions"] == [by_name["id"]]
    here.call("type", session=by_name["id"], text="echo two >> a.txt\r")
    eventually(lambda: "+two" in here.call("diff", session=by_name["id"])["patch"])

    far.power_off()
    board.row(session, lambda row: row["restorable"] and not row["stale"])
    assert session in [each["id"] for each in here.call("restore", host="box", env={})["sessions"]]


def test_work_on_a_host_is_reviewed_and_counted_though_its_turn_ended_out_of_reach(board, box):
    far, here = box.board, board.feed
    repo = Repo.create(far.home / "api", {"a.txt": "one\n"})
    agent = ScriptedAgent(far, repo.path, name="api")
    session = f"box:{agent.id}"
    with agent.turn():
        repo.write({"a.txt": "one\ntwo\n"})
        board.row(session, lambda row: row["state"] == "working")
        box.cut()
        board.row(session, lambda row: row["stale"])
    box.start()
    here.call("hosts/enable", name="box")
    board.row(session, lambda row: row["state"] == "idle" and not row["stale"])

    recap, again = here.call("recap"), here.call("recap")
    (tally,) = recap["sessions"]
    assert (tally["sessionId"], tally["finished"], tally["project"]) == (session, 1, f"box:{repo.path}")
    assert tally["workedSeconds"] == again["sessions"][0]["workedSeconds"]
    assert "Tokens and cost on box are not counted" in recap["notes"][-1]
    (as_it_counts,) = here.call("recap", project="box:api")["sessions"]
    assert (as_it_counts["sessionId"], as_it_counts["finished"]) == (session, 1)

    assert refused(here, "comment", session=session, on=["a.txt:9:Why?"]).code == "no_such_line"
    agent.report("working")
    assert here.call("comment", session=session, on=["a.txt:2:Why two?"])["delivery"] == "queued"
    assert "a.txt:2\n> two\nWhy two?" in here.call("unqueue", session=session)["prompts"][0]

    assert refused(here, "relaunch", session=session, env={}).code == "busy"
    before = far.show(agent.id)["pid"]
    row = here.call("relaunch", session="box:api", force=True, env={"OF_THE_LAPTOP": "secret"})["session"]
    assert (row["id"], is_running(before)) == (session, False)
    assert "OF_THE_LAPTOP" not in environment_of(row)


def test_what_would_take_a_prompt_is_refused_with_what_to_run(board, ssh, machines):
    box = machines("box")
    board.json("up")
    client = board.rpc()

    def cause(name):
        error = refused(client, "hosts/add", name=name)
        return error.code, str(error)

    ssh.know("locked", box, our_key=False, more="ControlPath ./own")
    assert cause("locked") == (
        "login_refused",
        "locked can't be logged in to without a prompt. Run `ssh-add`, or `ssh-copy-id locked`.",
    )
    ssh.know("stranger", box, its_key=False)
    assert cause("stranger")[1].startswith("The host key of stranger is not known yet. Run `ssh stranger`")
    assert "stranger" not in ssh.known_hosts.read_text()
    with ssh.known_hosts.open("a") as known:
        known.write(f"stranger {ssh.key}")
    assert "is not the one you accepted" in cause("stranger")[1]
    for name in (f"-oProxyCommand=touch {board.root}/ran", "-v", "a:b", "a b", "", "auto", "box\n"):
        assert cause(name)[0] == "bad_host", name
    assert not (board.root / "ran").exists() and len(client.call("hosts/ls")["hosts"]) == 1

    # A login that the user has open, and shares, will do where we could not make one.
    login = subprocess.Popen(
        [ssh.folder / "bin" / "ssh", "-M", "locked", "echo in; cat"],
        cwd=Path(board.socket_path).parent,
        env=board.env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )
    try:
        assert login.stdout.readline() == b"in\n"
        box.authorized.write_text("")
        assert client.call("hosts/add", name="locked")["hosts"][1]["state"] == "live"
    finally:
        login.kill()
        login.wait()


def test_this_version_is_installed_on_a_bare_host_if_the_person_agrees(board, ssh, machines):
    box = machines("box", installed=False)
    ssh.know("box", box)
    (box.board.home / ".bashrc").write_text(
        f"echo Welcome; printf 'no newline'; PATH={Path(sys._base_executable).parent}:$PATH"
    )
    refusal = hosts(board, "add", "box", status=1)
    assert refusal["code"] == "no_callboard" and "callboard hosts add box --install" in refusal["message"]

    ours, theirs = pty.openpty()
    os.write(ours, b"y\n")
    adding = board.popen("hosts", "add", "box", stdin=theirs)
    out, err = adding.communicate(timeout=250)
    os.close(ours)
    os.close(theirs)
    assert adding.returncode == 0 and f"Install {__version__} there".encode() in err, err
    assert out.split(b"\n")[2].split()[:2] == [b"box", b"live"]
    session = board.start("--host", "box", "--cwd", "/", "--", "sh", "-c", "callboard version; cat")
    board.wait_for_text(session, __version__)
    installed = box.board.home / ".local" / "share" / "callboard" / "versions" / __version__
    assert str(installed / "callboard" / "__main__.py") in psutil.Process(box.board.pid()).cmdline()


def test_a_host_with_another_python_gets_its_libraries_from_pip(tmp_path):
    from callboard.sources.hosts import install, settle

    need("wheels")
    env = {"HOME": str(tmp_path), "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(WHEELS), "PIP_NO_COMPILE": "0"}
    parcel, command = install.parcel(with_libraries=False), [sys._base_executable, "-I", settle.__file__]
    offline = subprocess.run(command, input=parcel, env=env | {"PIP_FIND_LINKS": ""}, capture_output=True)
    assert offline.stderr.startswith(b"Its libraries can't be installed: ERROR")
    assert not (tmp_path / ".local" / "bin").exists()
    subprocess.run(command, input=parcel, env=env, check=True)
    version = subprocess.check_output([tmp_path / ".local" / "bin" / "callboard", "--version"], env=env)
    assert __version__ in version.decode()
