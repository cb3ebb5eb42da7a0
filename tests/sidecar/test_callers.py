"""A caller is who its process is: what an agent runs gains nothing by its environment or by detaching."""

import contextlib
import json
import shlex
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from support import toy
from support.board import CLI, eventually, kill
from support.calls import token_of
from support.programs import write_script

pytestmark = pytest.mark.slow

# Runs each line that is written to its pipe, as a harness runs a tool.
RUNNER = 'while read -r line <&3; do sh -c "$line" 3<&-; done 3<> "$1"'
BARE = "env -u CALLBOARD_TOKEN -u CALLBOARD_SESSION_ID"
# It goes on only once its parent has exited, so that it has lost its ancestors.
ORPHAN = """
import os, subprocess, sys
parent = os.getpid()
if os.fork() == 0:
    if sys.argv[1] == "setsid":
        os.setsid()
    while os.getppid() == parent:
        os.sched_yield()
    subprocess.run(sys.argv[2:])
"""


class Runner:
    """A program that runs what the test tells it to. The test has `command` started where it wants it."""

    def __init__(self, board, name="runner"):
        self.board, self._pipe, self._count = board, board.root / f"{name}.pipe", 0
        self.script = board.root / name
        write_script(self.script, f'mkfifo "$1.new"; mv "$1.new" "$1"; {RUNNER}')
        self.command = [str(self.script), str(self._pipe)]

    def run(self, line):
        eventually(self._pipe.exists, "the runner")
        self._pipe.write_text(line + "\n")

    def callboard(self, *args, under=BARE):
        """What the command prints as JSON."""
        self._count += 1
        out = self._pipe.with_suffix(f".{self._count}")
        write_script(
            job := out.with_name(f"{out.name}.sh"),
            f"{shlex.join([str(CLI), '--json', *args])} > {out}.new; mv {out}.new {out}",
        )
        self.run(f"{under} {job}")
        eventually(out.exists, "the command")
        return json.loads(out.read_text())

    def refusal(self, **how):
        """Why it may not do what is for people, or None if it may."""
        return self.callboard("mute", "--off", **how).get("error")


def cleared(board):
    return f"env -i PATH=/usr/bin:/bin HOME={board.home} CALLBOARD_HOME={board.callboard_home}"


def orphaned(board, how):
    (script := board.root / "orphan.py").write_text(ORPHAN)
    return f"{sys.executable} {script} {how}"


def unmarked(board):
    """As on macOS, and under a keeper that marks nothing."""
    return "prlimit --locks=unlimited"


def start_agent(board):
    runner = Runner(board)
    runner.id = board.start("--name", "worker", "--", *runner.command)
    return runner


def detach(board, starter, name):
    """As an editor or a server is started: it lives on by itself, and shows no token."""
    runner = Runner(board, name)
    starter(f"{orphaned(board, 'setsid')} nohup {shlex.join(runner.command)} > /dev/null 2>&1")
    return runner


def is_waiting(process):
    """For the command line: it has loaded psutil, which it does only once it has found no sidecar."""
    with contextlib.suppress(psutil.Error):
        return "ls" in process.cmdline() and any("psutil" in each.path for each in process.memory_maps())
    return False


@pytest.fixture
def agent(board):
    return start_agent(board)


@pytest.mark.parametrize(
    "ways",
    [
        "{cleared}",
        "{unmarked} {cleared}",
        "{unmarked} {cleared} {orphan}",
        "{unmarked} {daemon} {bare}",
        "{cleared} {daemon}",
    ],
)
def test_what_an_agent_runs_acts_for_it_without_a_token(board, agent, ways):
    under = ways.format(
        cleared=cleared(board),
        unmarked=unmarked(board),
        orphan=orphaned(board, "fork"),
        daemon=orphaned(board, "setsid"),
        bare=BARE,
    )
    assert agent.refusal(under=under)["code"] == "forbidden"
    assert agent.callboard("show", "self", under=under)["session"]["id"] == agent.id


def test_it_is_logged_as_that_agent(board, agent):
    agent.callboard("notes", "add", "Mine", under=cleared(board))
    (event,) = [each for each in board.json("timeline")["events"] if each["verb"] == "notes/add"]
    assert (event["actor"]["kind"], event["actor"]["sessionId"]) == ("agent", agent.id)


def test_the_token_of_a_persons_shell_gains_it_nothing(board, agent):
    stolen = token_of(board.show(board.start("shell")))
    for under in ("", orphaned(board, "setsid")):
        assert agent.refusal(under=f"env CALLBOARD_TOKEN={stolen} {under}")["code"] == "bad_token"


def test_a_new_keeper_and_a_new_sidecar_still_know_it(board, agent):
    kill(old := board.pid("keeper"))
    eventually(lambda: board.pid("keeper") not in (old, None), "a new keeper")
    board.kill_sidecar()
    assert agent.refusal(under=f"{unmarked(board)} {cleared(board)}")["code"] == "forbidden"


def test_a_sidecar_that_it_needs_is_left_for_the_keeper_to_start(board, agent):
    keeper = psutil.Process(board.pid("keeper"))
    keeper.suspend()
    kill(board.pid())
    with ThreadPoolExecutor(1) as pool:
        listed = pool.submit(agent.callboard, "ls", under=f"{cleared(board)} PLANTED=1")
        eventually(lambda: any(map(is_waiting, board.processes())) or listed.done())
        keeper.resume()
        assert listed.result()["sessions"]
    assert "PLANTED" not in psutil.Process(board.pid()).environ()


def test_what_it_has_left_behind_starts_no_sidecar(board, agent):
    left = detach(board, lambda line: agent.run(f"env -u CALLBOARD_HOME {line}"), "left")
    assert left.refusal(under=cleared(board))["code"] == "forbidden"
    board.power_off()
    try:
        assert "callboard up" in left.refusal(under=cleared(board))["message"]
        assert board.pid() is None
    finally:
        left.run("kill $PPID")


def test_commands_that_need_no_sidecar_and_viewers_obey_the_same(board, agent):
    under = f"{cleared(board)} {orphaned(board, 'setsid')}"
    for words in (["autostart", "on"], ["uninstall", "--force"], ["doctor", "--probe"]):
        assert agent.callboard(*words, under=under)["error"]["code"] == "forbidden", words
    assert agent.callboard("attach", "worker", under=under)["error"]["code"] == "forbidden"


def test_a_connection_whose_process_has_exited_has_no_rights(board, agent):
    (script := board.root / "pass_on.py").write_text("""
import os, socket, sys
sock = socket.socket(socket.AF_UNIX)
if (child := os.fork()) == 0:
    sock.connect(sys.argv[1])
    os._exit(0)
os.waitpid(child, 0)
open("connected", "w").close()
body = b'{"jsonrpc":"2.0","id":1,"method":"mute","params":{"off":true}}'
sock.sendall(b"Content-Length: %d\\r\\n\\r\\n%b" % (len(body), body))
open("reply", "wb").write(sock.recv(4096))
""")
    sidecar, reply = psutil.Process(board.pid()), board.project / "reply"
    sidecar.suspend()
    agent.run(f"{sys.executable} {script} {board.socket_path}")
    eventually((board.project / "connected").exists, "the connection")
    sidecar.resume()
    assert b"has exited" in eventually(lambda: reply.exists() and reply.read_bytes(), "the reply")


def test_what_it_has_detached_is_told_why_and_has_no_rights_once_it_is_gone(board, agent):
    editor = detach(board, agent.run, "editor")
    assert "was started by the agent worker" in editor.refusal()["message"]
    kill(board.show(agent.id)["pid"])
    board.wait(agent.id, "ended")
    error = editor.callboard("start", "--", "cat")["error"]
    assert error["code"] == "bad_token" and "whose session has ended" in error["message"]
    assert editor.callboard("status")["sidecar"]


@pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")
def test_a_tmux_window_that_is_opened_after_the_agents_end_is_the_persons(board, agent):
    tmux = f"tmux -S {board.root / 'tmux'} -f /dev/null new -d"
    early, late = Runner(board, "early"), Runner(board, "late")
    agent.run(f"{tmux} {shlex.join(early.command)}")
    assert early.refusal()["code"] == "forbidden"
    kill(board.show(agent.id)["pid"])
    board.wait(agent.id, "ended")
    assert early.refusal()["code"] == "bad_token"
    early.run(f"{tmux} {shlex.join(late.command)}")
    assert late.refusal() is None
    assert late.refusal(under="") is None


@pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")
def test_a_persons_tmux_outlives_their_shell_and_the_sidecar_with_the_token_that_it_inherited(board):
    shell, pane = board.start("shell"), Runner(board, "pane")
    board.json(
        "type", shell, f"tmux -S {board.root / 'tmux'} -f /dev/null new -d {shlex.join(pane.command)}\r"
    )
    try:
        assert pane.refusal(under="") is None
        board.json("stop", shell)
        assert pane.refusal(under="") is None
        board.json("rm", shell)
        board.json("shutdown")
        assert pane.refusal(under="") is None
    finally:
        pane.run("kill $PPID")


def test_a_person_is_told_of_the_suspended_harness_that_holds_their_shell(board):
    harness, person = Runner(board, "helper"), Runner(board, "person")
    board.configure(f"[harness.helper]\ncommand = {json.dumps([str(harness.script)])}")
    shell = board.start("shell")
    board.json("type", shell, shlex.join(harness.command) + "\r")
    board.row(shell, lambda row: row["harness"] == "helper")
    board.json("type", shell, "\x1a")
    board.row(shell, lambda row: row["harness"] == "shell")
    board.json("type", shell, shlex.join(person.command) + "\r")
    assert "`fg`" in person.refusal(under="")["message"]


def test_an_editor_from_a_persons_shell_stays_theirs_through_a_harness_and_the_shells_removal(board):
    board.configure(toy.CONFIG)
    shell = board.start("shell")
    editor = detach(board, lambda line: board.json("type", shell, line + "\r"), "editor")
    assert editor.refusal() is None
    board.json("type", shell, f"{sys.executable} {toy.__file__}\r")
    board.row(shell, lambda row: row["harness"] == "toy")
    assert editor.refusal() is None
    assert editor.refusal(under="") is None
    kill(board.show(shell)["pid"])
    board.wait(shell, "ended")
    assert editor.refusal() is None


def test_a_harness_in_a_persons_shell_is_an_agent_and_so_is_what_outlives_it(board):
    harness = Runner(board, "helper")
    board.configure(f"[harness.helper]\ncommand = {json.dumps([str(harness.script)])}")
    shell = board.start("shell")
    board.json("type", shell, shlex.join(harness.command) + "\r")
    board.row(shell, lambda row: row["harness"] == "helper")
    for under in ("", orphaned(board, "fork")):
        assert harness.refusal(under=f"{unmarked(board)} {cleared(board)} {under}")["code"] == "forbidden"
    left = detach(board, harness.run, "left")
    assert left.refusal()["code"] == "forbidden"
    board.json("type", shell, "\x03")
    board.row(shell, lambda row: row["harness"] == "shell")
    assert left.refusal()["code"] == "forbidden"
