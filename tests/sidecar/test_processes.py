"""What a session is given when it starts, and what is left when it stops."""

import os
import resource

import psutil
import pytest

from support import toy
from support.agents_cli import AgentsCli, reset, row
from support.board import eventually, is_running
from support.programs import ScriptedProgram, report

pytestmark = pytest.mark.slow

STUBBORN = """
import os, signal, time
def say(name):
    os.write(1, f"{name} {os.getpid()}\\n".encode())
def child(name, escape):
    if os.fork() == 0:
        escape()
        for number in (signal.SIGHUP, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
        say(name)
        time.sleep(1000)
def daemonize():
    os.setsid()
    if os.fork():
        os._exit(0)
def without_marker():
    os.setpgid(0, 0)
    say("unmarked")
    os.execve("/bin/sleep", ["sleep", "1000"], {})
child("deaf", lambda: None)
child("daemon", daemonize)
child("", without_marker)
def polite(*_):
    open("cleaned-up", "w").close()
    os._exit(0)
signal.signal(signal.SIGHUP, polite)
say("parent")
time.sleep(1000)
"""
HEADLESS = """
import ctypes, signal, threading, time
signal.signal(signal.SIGHUP, signal.SIG_IGN)
threading.Thread(target=time.sleep, args=[1000]).start()
ctypes.CDLL(None).pthread_exit(None)
"""


def test_stop_ends_the_whole_tree_and_nothing_else(board):
    def start():
        session = board.start_python(STUBBORN)
        for name in ("deaf", "daemon", "unmarked", "parent"):
            text = board.wait_for_text(session, name)
        return session, [int(line.split()[1]) for line in text.split("\n")]

    (session, pids), (other, other_pids) = start(), start()
    board.json("stop", session)
    assert not any(map(is_running, pids))
    assert (board.project / "cleaned-up").exists()
    assert all(map(is_running, other_pids))
    board.json("stop", other)


def test_stop_ends_a_program_that_has_outlived_its_first_thread(board):
    session = board.start_python(HEADLESS)
    pid = board.show(session)["pid"]
    eventually(lambda: psutil.Process(pid).status() == psutil.STATUS_ZOMBIE, "the first thread's end")
    assert is_running(pid)
    board.json("stop", session)
    assert not is_running(pid)


def test_stopping_a_session_spares_those_that_it_started(board):
    shell = board.start("shell")
    board.json("type", shell, f"{board.command[0]} restart; {board.command[0]} start --name child -- cat\r")
    eventually(lambda: board.run("show", "child").returncode == 0)
    sidecar, child = board.pid(), board.show("child")
    board.json("stop", shell)
    assert (board.pid(), child["parentId"]) == (sidecar, shell)
    assert is_running(child["pid"])


def test_closing_the_last_tab_stops_after_a_moment_unless_undone(board):
    program = ScriptedProgram(board)
    window = board.feed
    with board.viewer(program.id):
        assert window.call("close", session=program.id) == {"outcome": "open-elsewhere"}
    program.say(report("working"))
    assert window.call("close", session=program.id) == {"outcome": "busy"}
    program.say(report("idle"))
    for undo in (lambda: board.json("keep", program.id), lambda: board.viewer(program.id).close()):
        assert window.call("close", session=program.id) == {"outcome": "stopping"}
        assert window.call("show", session=program.id)["session"]["stopsAt"]
        undo()
        assert board.show(program.id)["stopsAt"] is None
    board.json("stop", program.id, "--after", 0.1)
    board.wait(program.id, "ended")
    assert board.refusal("keep", program.id)["code"] == "ended"


def close(board, session):
    return board.feed.call("close", session=session)["outcome"]


def test_closing_a_tab_leaves_a_program_that_says_nothing_of_its_state(board):
    assert close(board, board.start("--", "sleep", 999)) == "busy"


def test_closing_a_tab_leaves_a_shell_with_a_job_in_the_background(board):
    shell = board.start("shell")
    board.json("type", shell, "sleep 999 & echo started $((1 + 1))\r")
    board.wait_for_text(shell, "started 2")
    assert close(board, shell) == "busy"
    board.json("type", shell, "kill $!; wait; echo ended $((1 + 1))\r")
    board.wait_for_text(shell, "ended 2")
    eventually(lambda: close(board, shell) == "stopping", "its prompt")


def test_closing_a_tab_leaves_a_shell_that_runs_only_builtins(board):
    shell = board.start("shell", env={"SHELL": "/bin/bash"})
    board.json("type", shell, "echo started $((1 + 1)); while read line; do :; done\r")
    board.wait_for_text(shell, "started 2")
    assert close(board, shell) == "busy"


def test_closing_a_tab_leaves_a_program_that_took_its_shells_place(board):
    shell = board.start("shell")
    board.json("type", shell, "exec sh -c 'echo started $((1 + 1)); read line'\r")
    board.wait_for_text(shell, "started 2")
    assert close(board, shell) == "busy"


def test_closing_a_tab_stops_a_shell_that_took_anothers_place(board):
    shell = board.start("shell")
    board.json("type", shell, "PS1=other$((1 + 1)) exec bash --norc\r")
    board.wait_for_text(shell, "other2")
    assert close(board, shell) == "stopping"


def test_closing_a_tab_leaves_an_idle_program_whose_server_runs_on(board):
    script = f"(setsid sleep 999 &); printf '{report('idle')}'; exec cat"
    session = board.wait(board.start("--", "sh", "-c", script), "idle")["id"]
    assert close(board, session) == "busy"


def test_closing_a_tab_leaves_an_agent_with_a_draft(board):
    board.configure(toy.CONFIG)
    session = board.wait(board.start("toy"), "idle")["id"]
    board.json("type", session, "half a thought")
    board.wait_for_text(session, "half a thought")
    assert close(board, session) == "busy"


def test_work_that_begins_after_the_tab_has_closed_calls_the_stop_off(board):
    program = ScriptedProgram(board)
    program.say(report("idle"))
    assert close(board, program.id) == "stopping"
    program.say(report("working"))
    assert board.row(program.id, lambda row: not row["stopsAt"])["state"] == "working"


def test_a_session_gets_a_utf8_locale_only_if_it_would_have_none(board):
    for given, expected in (("", "C.UTF-8"), ("de_DE.ISO-8859-1", "de_DE.ISO-8859-1")):
        session = board.start("--", "sh", "-c", "echo LANG=$LANG.", env={"LANG": given})
        board.wait(session, "ended")
        assert f"LANG={expected}." in board.text(session)


def test_a_shell_is_busy_while_it_runs_a_job(board):
    shell = board.start("shell")
    board.json("type", shell, "sh -c 'echo started $((1 + 1)); exec cat'\r")
    board.wait_for_text(shell, "started 2")
    assert board.feed.call("close", session=shell) == {"outcome": "busy"}
    board.json("type", shell, "\x04")
    board.row(shell, lambda row: not row["busy"])


def test_a_session_gets_its_starters_environment_less_its_markers(board):
    board.json("up", env={"ONLY_THE_SIDECARS": "1"})
    markers = ["CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "AI_AGENT", "CODEX_THREAD_ID", "GEMINI_CLI"]
    markers += ["ELECTRON_RUN_AS_NODE", "VSCODE_PID", "TMUX", "COLUMNS"]
    kept = {
        "CLAUDE_CONFIG_DIR": "/accounts/work",
        "ANTHROPIC_API_KEY": "mine",
        "CLAUDE_CODE_USE_BEDROCK": "1",
    }
    kept |= {"NOT_UTF8": os.fsdecode(b"caf\xe9"), "TWO_LINES": "a\nb"}
    env = ScriptedProgram(
        board, env=dict.fromkeys(markers, "1") | kept | {"GIT_EDITOR": "true", "TERM": "dumb"}
    ).environment()
    assert not env.keys() & {*markers, "ONLY_THE_SIDECARS", "GIT_EDITOR", "CALLBOARD_FILE_LIMIT"}
    assert {name: env[name] for name in kept} == kept
    assert env["TERM"] == "xterm-256color"
    assert ScriptedProgram(board, env={"GIT_EDITOR": "vim"}).environment()["GIT_EDITOR"] == "vim"


def test_a_clean_environment_logs_names_and_never_values(board):
    env = {"SECRET": "hunter2", "WANTED": "swordfish"}
    got = ScriptedProgram(board, "--clean-env", "--keep-env", "WANTED", env=env).environment()
    assert (got["WANTED"], got["HOME"]) == ("swordfish", str(board.home)) and "SECRET" not in got
    assert "SECRET" in board.log() and "hunter2" not in board.log() and "swordfish" not in board.log()


def test_a_program_that_only_a_chatty_rc_file_finds_is_launched(board):
    (folder := board.home / "odd bin").mkdir()
    for name, script in {"agent": "exec helper", "helper": "echo helper was found"}.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    (board.home / ".bash_profile").write_text(". ~/.bashrc\n")
    (board.home / ".bashrc").write_text(
        "case $- in *i*) ;; *) return;; esac\n"
        f'echo PATH=/wrong; read -p "Update? " x\nPATH="{folder}:$PATH"\necho bye\n'
    )
    board.configure('[harness.mine]\ncommand = "agent"')
    found = {each["id"]: each for each in board.json("harnesses")["harnesses"]}
    assert found["mine"]["path"] == str(folder / "agent")
    assert not found["claude"]["installed"] and "npm install" in found["claude"]["install"]
    board.wait_for_text(board.start("mine"), "helper was found")


def test_the_raised_file_limit_is_not_passed_on(board):
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    agents = AgentsCli(board, reset("box1", [row("a1")]))
    board.json("up", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, hard)))
    process = psutil.Process(ScriptedProgram(board).pid)
    assert psutil.Process(board.pid()).rlimit(resource.RLIMIT_NOFILE)[0] > 256
    assert process.rlimit(resource.RLIMIT_NOFILE)[0] == 256
    # It has its three streams, and the file and the pipe that it opened itself.
    assert process.num_fds() == 6
    board.configure('[harness.claude]\ncommand = ["sh", "-c", "echo its limit is $(ulimit -n) >&2"]')
    assert "its limit is 256" in board.run("lead", "Hello").stderr

    # Any command of agents-cli may start its daemon, which runs agents.
    board.feed.wait(lambda: len(board.feed.sessions) == 2)
    (agents.folder / "agents").write_text("#!/bin/sh\necho its limit is $(ulimit -n) >&2; exit 1")
    assert "its limit is 256" in board.refusal("stop", "box1:a1")["message"]


def test_the_number_of_live_sessions_is_limited(board):
    board.configure(f"sessions.max_live = 1\n{toy.CONFIG}")
    board.start("--", "cat")
    assert "sessions.max_live" in board.refusal("start", "toy")["message"]


def test_sidecar_and_keeper_never_wait_for_each_other(board):
    board.json("up")
    client = board.rpc()
    for prompt in ["x" * 500_000] * 6 + [None] * 600:
        client.request("start", args=["sleep", "1000"], cwd="/", env=board.env, prompt=prompt)
    assert len({client.result()["session"]["id"] for _ in range(606)}) == 606
    board.json("shutdown", "--force")
    eventually(lambda: not board.processes())


def test_a_folder_whose_name_is_not_utf8_harms_nothing(board):
    (board.project / os.fsdecode(b"caf\xe9")).mkdir()
    shell = board.start("shell")
    board.json("type", shell, "cd caf*; echo moved $((1 + 1))\r")
    board.wait_for_text(shell, "moved 2")
    board.json("pin", shell, "--", "make")
    assert board.json("ls")["sessions"][0]["cwd"] == str(board.project)


def test_a_program_that_closes_its_terminal_and_opens_it_again_is_heard(board):
    (board.project / "report").write_text(report("blocked", "Password?"))
    os.mkfifo(board.project / "go")
    script = "trap '' HUP; exec <&- >&- 2>&-; cat go > closed; cat report > /dev/tty; exec sleep 1000"
    session, feed = board.start("--", "sh", "-c", script), board.feed
    eventually((board.project / "closed").exists)
    feed.catch_up()
    (board.project / "go").write_text("")
    assert board.ask(session)["text"] == "Password?"
