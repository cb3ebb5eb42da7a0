"""Making worktrees, and removing them without losing work."""

import os
import shutil
from pathlib import Path

import pytest

from support.calls import refused
from support.repos import Repo, ScriptedAgent

pytestmark = pytest.mark.slow

IGNORED = {".gitignore": ".env\nbuild/\n"}


def test_a_worktree_is_set_up_and_belongs_to_its_project(board):
    repo = Repo.create(board.project, IGNORED | {"app/a.py": "a\n"})
    repo.write({".env": "KEY=1\n", "app/.env": "KEY=2\n", "build/big": "x", "app/a.py": "uncommitted\n"})
    setup = 'cat .env > lock; echo "$CALLBOARD_REPOSITORY $MINE" >> lock'
    board.json("projects", "set", "--setup", setup, "--copy", "**/.env")
    index = (repo.path / ".git/index").read_bytes()

    started = board.json(
        "start", "--worktree", "fix/log-in", "--", "cat", cwd=repo.path / "app", env={"MINE": "yes"}
    )
    row = started["session"]
    top, place = Path(row["place"]["worktree"]), row["place"]
    assert top.is_relative_to(board.callboard_home / "worktrees") and row["cwd"] == str(top / "app")
    assert (place["project"], place["branch"], place["ownWorktree"]) == (str(repo.path), "fix/log-in", True)
    assert (top / "lock").read_text() == f"KEY=1\n{repo.path} yes\n"
    assert (top / "app/.env").exists() and not (top / "build").exists()
    assert (top / "app/a.py").read_text() == "a\n"
    assert (repo.path / ".git/index").read_bytes() == index
    assert [each["id"] for each in board.json("ls", "--all")["sessions"]] == [row["id"]]
    # All that happens in its own worktree is its work, but for the set-up's.
    Repo(top).commit({"app/a.py": "a\nb\n"})
    assert [file["path"] for file in board.json("diff", row["id"])["files"]] == ["app/a.py"]

    (top / "lock").unlink()
    assert ScriptedAgent(board, repo.path, worktree="fix/log-in").cwd == top and not (top / "lock").exists()

    rpc = board.rpc()
    for _ in range(4):
        rpc.request(
            "start", args=["cat"], cwd=str(repo.path), env=board.env, worktree="", prompt="Fix it, now!"
        )
    branches = {rpc.result()["session"]["place"]["branch"] for _ in range(4)}
    assert branches == {"fix-it-now", "fix-it-now-2", "fix-it-now-3", "fix-it-now-4"}
    assert board.json("start", "shell", "--worktree")["session"]["place"]["branch"].startswith("work-")
    assert "fix/log-in" in board.run("worktree").stdout


def test_a_start_that_is_refused_leaves_no_worktree_or_branch(board):
    repo = Repo.create(board.project, {"a.py": "a\n"})
    repo.git("branch", "old")
    unborn = Repo.create(board.root / "unborn")
    board.json("up")
    rpc, start = board.rpc(), {"args": ["cat"], "cwd": str(repo.path), "env": board.env, "worktree": "new"}
    cases = [
        *(
            ({"worktree": name}, "bad_branch")
            for name in ("-f", "--force", "a b", "a..b", "HEAD", "@{-1}", "a\0")
        ),
        ({"worktree": "main", "args": ["no-such-program"]}, "not_installed"),
        ({"worktree": "old/under"}, "git_failed"),
        ({"worktree": "old", "base": "main"}, "branch_exists"),
        ({"worktree": "old", "args": ["no-such-program"]}, "not_installed"),
        ({"args": ["no-such-program"]}, "not_installed"),
        ({"harness": "nobody"}, "unknown_harness"),
        ({"base": "--all"}, "unknown_base"),
        ({"worktree": None, "base": "main"}, "bad_params"),
        ({"cwd": str(unborn.path)}, "no_commit"),
        ({"cwd": str(board.home)}, "no_repository"),
    ]
    for params, code in cases:
        assert refused(rpc, "start", **start | params).code == code, params

    rpc.call("projects/set", cwd=str(repo.path), setup="echo no network; exit 7")
    error = refused(rpc, "start", **start)
    assert error.code == "setup_failed" and "code 7" in str(error)
    (failed,) = board.json("ls", "--all")["sessions"]
    assert failed["title"] == f"Set up {start['worktree']}"
    assert failed["id"] in str(error) and "no network" in board.text(failed["id"])
    assert repo.branches() == ["main", "old"]
    assert repo.git("worktree", "list").count("\n") == 0
    assert not any((board.callboard_home / "worktrees").iterdir())


def test_a_branch_comes_from_the_repository_a_remote_or_a_base(board):
    remote = Repo.create(board.root / "remote", {"a.py": "1\n"})
    remote.git("checkout", "--quiet", "-b", "theirs")
    remote.commit({"a.py": "theirs\n"})
    remote.git("checkout", "--quiet", "main")
    bare = Repo(board.root / "bare.git")
    remote.git("clone", "--quiet", "--bare", ".", str(bare.path))
    bare.git("worktree", "add", "--quiet", "--detach", str(board.root / "detached"))
    repo = Repo(board.project)
    repo.git("clone", "--quiet", str(remote.path), ".")

    theirs = ScriptedAgent(board, repo.path, worktree="theirs").cwd
    assert Repo(theirs).git("rev-parse", "--abbrev-ref", "@{upstream}") == "origin/theirs"
    odd = ScriptedAgent(board, repo.path, worktree="$(x);'ü'", base="origin/theirs")
    assert (odd.cwd / "a.py").read_text() == "theirs\n" and odd.place()["branch"] == "$(x);'ü'"
    place = ScriptedAgent(board, board.root / "detached", worktree="from-bare").place()
    assert (place["projectName"], place["branch"]) == ("bare", "from-bare")


def test_removal_refuses_to_lose_work(board):
    Repo.create(board.root / "remote", None, "--bare")
    repo = Repo.create(board.project, IGNORED | {"a.py": "a\n"})
    repo.git("remote", "add", "origin", str(board.root / "remote"))
    repo.write({".env": "KEY=1\n"})
    repo.git("config", "status.showUntrackedFiles", "no")
    board.json("projects", "set", "--copy", ".env")
    agent = ScriptedAgent(board, repo.path, worktree="work")
    tree, rpc = Repo(agent.cwd), agent.rpc

    def kept_for(words, **params):
        message = str(refused(rpc, "worktree/rm", worktree=str(tree.path), **params))
        return words in message and tree.path.exists()

    assert kept_for("has sessions in it", force=True)
    with agent.turn():
        tree.commit({"a.py": "committed\n"})
    board.json("stop", agent.id)
    assert kept_for("1 commit that no remote or other branch has")
    tree.git("push", "--quiet", "origin", "work")
    tree.write({"untracked": "x"})
    assert kept_for("uncommitted changes to untracked")
    tree.write({"untracked": None, "a.py": "edited\n"})
    assert kept_for("uncommitted changes to a.py")
    tree.git("update-index", "--assume-unchanged", "a.py")
    assert kept_for("uncommitted changes to a.py")
    tree.git("update-index", "--no-assume-unchanged", "a.py")
    tree.write({"a.py": "committed\n", ".env": "KEY=new\n", "build/output": "x"})
    assert kept_for("the ignored .env")
    assert rpc.call("worktree/list", cwd=str(repo.path))["worktrees"][0]["unsaved"] == ["the ignored .env"]
    os.utime(tree.path / ".env", (0, 0))
    assert kept_for("the ignored .env")
    tree.write({".env": "KEY=1\n"})
    tree.git("worktree", "add", "--quiet", "--detach", "build/inner")
    tree.write({"build/inner/a.py": "edited\n"})
    tree.git("clone", "--quiet", ".", "build/clone")
    (clone := Repo(tree.path / "build/clone")).commit({"a.py": "only here\n"})
    assert kept_for(
        "in build/clone, 1 commit that no remote has; in build/inner, uncommitted changes to a.py"
    )
    tree.git("worktree", "remove", "--force", "build/inner")
    clone.git("reset", "--quiet", "--hard", "@{upstream}")
    tree.git("checkout", "--quiet", "--detach")
    tree.commit({"a.py": "on no branch\n"})
    assert kept_for("1 commit")
    tree.git("checkout", "--quiet", "work")
    tree.git("worktree", "lock", ".")
    assert kept_for("is locked", force=True)
    tree.git("worktree", "unlock", ".")

    assert "The branch work stays" in board.run("worktree", "rm", "work").stdout
    assert not tree.path.exists() and repo.branches() == ["main", "work"]
    assert "+committed" in agent.diff()["patch"]
    for name in ("main", str(repo.path), "--force"):
        assert refused(rpc, "worktree/rm", worktree=name, cwd=str(repo.path)).code == "unknown_worktree"

    for name, spoil in (("dirty", lambda top: (top / "x").touch()), ("gone", shutil.rmtree)):
        agent = ScriptedAgent(board, repo.path, worktree=name)
        rpc.call("stop", session=agent.id)
        spoil(agent.cwd)
        rpc.call("worktree/rm", worktree=name, project="project", force=name == "dirty")
    assert board.json("worktree", "list") == {"worktrees": []}


def test_new_worktrees_avoid_a_data_folder_with_a_space_and_those_in_it_stay_known(board, request):
    repo, data = Repo.create(board.project, {"a.py": "a\n"}), board.home / "Application Support"
    old = data / "callboard/worktrees/project-1/old"
    repo.git("worktree", "add", "--quiet", "-b", "old", str(old))
    del board.env["CALLBOARD_HOME"]
    board.env["XDG_DATA_HOME"] = str(data)
    request.addfinalizer(lambda: board.run("shutdown"))

    def start(branch):
        row = board.json("start", "--worktree", branch, "--", "true")["session"]
        board.wait(row["id"], "ended")
        return Path(row["cwd"])

    new = start("new")
    assert new.is_relative_to(board.home / ".local/share/callboard/worktrees")
    assert start("old") == old
    assert {each["path"] for each in board.json("worktree", "list")["worktrees"]} == {str(new), str(old)}
    left = board.run("uninstall").stdout
    assert str(new) in left and str(old) in left
