import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from callboard.system import own_processes
from callboard.system.home import Home
from support.board import TIMEOUT, command_line, eventually, is_running
from support.transcripts import Transcript

pytestmark = pytest.mark.slow


def test_it_ends_everything_only_when_told_and_says_what_remains(board):
    git = ["git", "-C", board.project, "-c", "user.name=Ada", "-c", "user.email=ada@example.com"]
    for words in (["init", "-q"], ["commit", "-q", "--allow-empty", "-m", "First"]):
        subprocess.run([*git, *words], env=board.env, check=True)
    transcript = Transcript(board.home, board.project)
    transcript.write(transcript.prompt("Hello"), transcript.reply("Done."))
    board.configure("[sessions]\nkeep_days = 3\n")
    guide, edited = (board.home / agent / "skills" / "callboard" / "SKILL.md" for agent in (".one", ".two"))
    completion = board.home / ".zfunc" / "_callboard"
    skill = board.run("skill").stdout
    saved = {
        guide: skill,
        edited: f"{skill}And my own rule.",
        completion: board.run("completion", "zsh").stdout,
    }
    # A CALLBOARD_HOME may be a folder that has other things in it.
    names = ("versions/1.0/notes", "state/current-plans", "state/hooks/a", "state/bin/tool", "state/uv.lock")
    theirs = [board.callboard_home / name for name in (*names, "../runtime/theirs")]
    for path, text in (saved | dict.fromkeys(theirs, "Mine.")).items():
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        path.write_text(text)
    (board.callboard_home / "state" / "run").symlink_to(board.root / "runtime")
    (board.home / ".bashrc").write_text("source <(callboard completion bash)\n")
    command, copy = board.home / ".local" / "bin" / "callboard", board.callboard_home / "versions" / "0.0.1"
    # A server that left its session's tree, and ignores a polite signal.
    script = "setsid -f sh -c 'trap \"\" TERM HUP; exec sleep 999'; echo $CALLBOARD_TOKEN; exec cat"
    session = board.json("start", "--worktree", "work", "--", "sh", "-c", script)["session"]
    token = board.json("wait", session["id"], "--match", r"\w+\.\w+\.[\w-]{32}")["match"]
    (copy / "callboard").mkdir(parents=True)
    command.parent.mkdir(parents=True)
    command.symlink_to(board.callboard_home / "state" / "current")
    board.json("history")
    assert board.count("indexer") == 1
    window = board.rpc()
    window.call("initialize")

    for words in (
        ["uninstall", "--force"],
        ["autostart", "on"],
        ["autostart", "off"],
        ["doctor", "--report"],
    ):
        assert board.refusal(*words, env={"CALLBOARD_TOKEN": token})["code"] == "forbidden", words
    refusal = board.refusal("uninstall")
    assert refusal["code"] == "sessions_running" and f"pid {session['pid']}" in refusal["message"]
    # The usual home is another Callboard. Only what serves every home goes with it.
    assert board.json("uninstall", "--force", env={"CALLBOARD_HOME": ""})["removed"] == [str(completion)]
    assert is_running(session["pid"]) and command.exists() and guide.exists()
    completion.write_text(saved[completion])

    running = [each.pid for each in board.processes()]
    result = board.json("uninstall", "--force")
    assert len(running) >= 5 and not any(map(is_running, running))
    # A git that it had just started ends by itself.
    eventually(lambda: not board.processes(), "all to end")
    assert window.message()["params"] == {"reason": "shutdown"}
    assert set(result["removed"]) == {str(guide), str(command), str(copy)}
    assert not any(map(os.path.lexists, result["removed"]))
    assert all(path.exists() for path in (*theirs, completion))
    left = [each.name for each in (board.callboard_home / "state").iterdir()]
    alike = {name for name in left if re.match(r"current|hook|run|.*\.lock", name)}
    assert "callboard.db" in left and alike == {"current-plans", "hooks", "uv.lock"}
    kept = {each["kind"]: each for each in result["kept"]}
    assert set(kept) == {"config", "state", "logs", "worktree"}
    assert all(Path(each["path"]).exists() for each in result["kept"])
    assert kept["worktree"]["path"] == session["cwd"] and str(board.project) in kept["worktree"]["about"]
    assert all(str(path) in " ".join(result["next"]) for path in (edited, board.home / ".bashrc"))
    assert session["cwd"] in board.run("uninstall").stdout, "A second time does no harm."

    assert board.show(session["id"])["state"] == "ended", "A new command finds the data."


def test_it_ends_a_sidecar_that_hangs_and_no_client_brings_it_back(board):
    assert board.json("uninstall")["kept"] == [] and not board.callboard_home.exists()
    sidecar = board.json("up")["sidecar"]["pid"]
    watcher = board.popen("feed", "watch", "--json")
    assert watcher.stdout.readline()
    # As a cleaner of old files would leave it.
    Path(board.socket_path).unlink()
    os.kill(sidecar, signal.SIGSTOP)
    board.json("uninstall")
    assert watcher.wait(TIMEOUT) == 1 and b"uninstalled" in watcher.stderr.read()
    assert list(map(command_line, board.processes())) == []


def test_a_containers_session_is_not_ours_though_its_home_has_the_same_path(board, monkeypatch):
    monkeypatch.setenv("CALLBOARD_HOME", str(board.callboard_home))
    home = Home()
    home.create()
    env = board.env | {"CALLBOARD_TOKEN": f"a.{home.tag}.b"}
    inside = ["unshare", "-rm", "sh", "-ec", 'mount -t tmpfs none "$0"; echo; read x', home.state]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        subprocess.Popen(inside, env=env, **pipes) as contained,
        subprocess.Popen(["sh", "-c", "echo; read x"], env=env, **pipes) as ours,
    ):
        assert ours.stdout.readline()
        if not contained.stdout.readline():
            pytest.skip("NOT TESTED: it takes a mount namespace")
        assert [each.pid for each in own_processes.with_a_token(home)] == [ours.pid]
