import os
import re
import signal
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from callboard.system import own_processes
from callboard.system.home import Home
from support.board import TIMEOUT, command_line, eventually, is_running
from support.sharing import SharesBoard, shared
from support.transcripts import Transcript

pytestmark = pytest.mark.slow


def write_all(files):
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        path.write_text(text)


@shared
def files(board):
    """What Callboard's commands have printed and a user has saved, and the user's own files among them."""
    guide, edited = (board.home / agent / "skills" / "callboard" / "SKILL.md" for agent in (".one", ".two"))
    completion, skill = board.home / ".zfunc" / "_callboard", board.run("skill").stdout
    write_all({guide: skill, edited: f"{skill}And my own rule."})
    write_all({completion: board.run("completion", "zsh").stdout})
    board.configure("[sessions]\nkeep_days = 3\n")
    # A CALLBOARD_HOME may be a folder that has other things in it.
    names = ("versions/1.0/notes", "state/current-plans", "state/hooks/a", "state/bin/tool", "state/uv.lock")
    theirs = [board.callboard_home / name for name in (*names, "../runtime/theirs")]
    write_all(dict.fromkeys(theirs, "Mine."))
    (board.callboard_home / "state" / "run").symlink_to(board.root / "runtime")
    (board.home / ".bashrc").write_text("source <(callboard completion bash)\n")
    return SimpleNamespace(guide=guide, edited=edited, completion=completion, theirs=theirs)


@shared
def in_use(board, files):
    """An install with a session in a worktree, an indexer, an old copy and a command on the PATH."""
    git = ["git", "-C", board.project, "-c", "user.name=Ada", "-c", "user.email=ada@example.com"]
    for words in (["init", "-q"], ["commit", "-q", "--allow-empty", "-m", "First"]):
        subprocess.run([*git, *words], env=board.env, check=True)
    transcript = Transcript(board.home, board.project)
    transcript.write(transcript.prompt("Hello"), transcript.reply("Done."))
    # A server that left its session's tree, and ignores a polite signal.
    script = "setsid -f sh -c 'trap \"\" TERM HUP; exec sleep 999'; echo $CALLBOARD_TOKEN; exec cat"
    session = board.json("start", "--worktree", "work", "--", "sh", "-c", script)["session"]
    token = board.json("wait", session["id"], "--match", r"\w+\.\w+\.[\w-]{32}")["match"]
    command, copy = board.home / ".local" / "bin" / "callboard", board.callboard_home / "versions" / "0.0.1"
    (copy / "callboard").mkdir(parents=True)
    command.parent.mkdir(parents=True)
    command.symlink_to(board.callboard_home / "state" / "current")
    board.json("history")
    assert board.count("indexer") == 1
    return SimpleNamespace(session=session, token=token, command=command, copy=copy)


class TestWhileASessionRuns(SharesBoard):
    @pytest.mark.parametrize(
        "words", ["uninstall --force", "autostart on", "autostart off", "doctor --report"]
    )
    def test_an_agent_may_do_no_upkeep(self, board, in_use, words):
        assert board.refusal(*words.split(), env={"CALLBOARD_TOKEN": in_use.token})["code"] == "forbidden"

    def test_it_is_refused_without_force(self, board, in_use):
        refusal = board.refusal("uninstall")
        assert refusal["code"] == "sessions_running" and f"pid {in_use.session['pid']}" in refusal["message"]

    def test_uninstalling_the_usual_home_takes_only_what_serves_every_home(self, board, files, in_use):
        saved = {files.completion: files.completion.read_text()}
        removed = board.json("uninstall", "--force", env={"CALLBOARD_HOME": ""})["removed"]
        write_all(saved)
        assert removed == [str(files.completion)]
        assert is_running(in_use.session["pid"]) and in_use.command.exists() and files.guide.exists()


class TestAForcedUninstall(SharesBoard):
    @shared
    def seen(board, in_use):
        window, seen = board.rpc(), SimpleNamespace()
        window.call("initialize")
        seen.pids = [each.pid for each in board.processes()]
        seen.result = board.json("uninstall", "--force")
        seen.survivors = list(filter(is_running, seen.pids))
        # A git that it had just started ends by itself.
        eventually(lambda: not board.processes(), "all to end")
        seen.last_message = window.message()
        seen.left = [each.name for each in (board.callboard_home / "state").iterdir()]
        seen.second_time = board.run("uninstall").stdout
        seen.row = board.show(in_use.session["id"])
        return seen

    def test_it_ends_every_process(self, seen):
        assert len(seen.pids) >= 5 and not seen.survivors

    def test_it_tells_the_windows(self, seen):
        assert seen.last_message["params"] == {"reason": "shutdown"}

    def test_it_removes_what_is_ours(self, files, in_use, seen):
        assert set(seen.result["removed"]) == {str(files.guide), str(in_use.command), str(in_use.copy)}
        assert not any(map(os.path.lexists, seen.result["removed"]))

    def test_it_leaves_other_files_even_with_names_like_ours(self, files, seen):
        assert all(path.exists() for path in (*files.theirs, files.completion))
        alike = {name for name in seen.left if re.match(r"current|hook|run|.*\.lock", name)}
        assert alike == {"current-plans", "hooks", "uv.lock"}

    def test_it_says_which_data_remains(self, board, in_use, seen):
        remains = {each["kind"]: each for each in seen.result["kept"]}
        assert set(remains) == {"config", "state", "logs", "worktree"}
        assert all(Path(each["path"]).exists() for each in seen.result["kept"])
        assert remains["worktree"]["path"] == in_use.session["cwd"]
        assert str(board.project) in remains["worktree"]["about"]

    def test_it_names_the_files_that_the_user_has_to_edit(self, board, files, seen):
        assert all(
            str(path) in " ".join(seen.result["next"]) for path in (files.edited, board.home / ".bashrc")
        )

    def test_a_second_time_does_no_harm(self, in_use, seen):
        assert in_use.session["cwd"] in seen.second_time

    def test_a_new_command_finds_the_data(self, seen):
        assert "callboard.db" in seen.left and seen.row["state"] == "ended"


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
