"""Making worktrees, and removing them without losing work."""

import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from support.calls import refused
from support.repos import Repo, ScriptedAgent
from support.sharing import SharesBoard, shared

pytestmark = pytest.mark.slow

IGNORED = {".gitignore": ".env\nbuild/\n"}


class TestANewWorktree(SharesBoard):
    @shared
    def repo(board):
        repo = Repo.create(board.project, IGNORED | {"app/a.py": "a\n"})
        repo.write({".env": "KEY=1\n", "app/.env": "KEY=2\n", "build/big": "x", "app/a.py": "uncommitted\n"})
        setup = 'cat .env > lock; echo "$CALLBOARD_REPOSITORY $MINE" >> lock'
        board.json("projects", "set", "--setup", setup, "--copy", "**/.env")
        return repo

    @shared
    def made(board, repo):
        index, options = (
            (repo.path / ".git/index").read_bytes(),
            {"cwd": repo.path / "app", "env": {"MINE": "yes"}},
        )
        row = board.json("start", "--worktree", "fix/log-in", "--", "cat", **options)["session"]
        return SimpleNamespace(row=row, top=Path(row["place"]["worktree"]), index_before=index)

    def test_its_session_starts_in_the_same_subfolder(self, board, made):
        assert made.top.is_relative_to(board.callboard_home / "worktrees")
        assert made.row["cwd"] == str(made.top / "app")

    def test_it_belongs_to_its_project(self, board, repo, made):
        place = made.row["place"]
        assert (place["project"], place["branch"], place["ownWorktree"]) == (
            str(repo.path),
            "fix/log-in",
            True,
        )
        assert "fix/log-in" in board.run("worktree").stdout

    def test_the_set_up_runs_in_the_callers_environment_and_leaves_no_session(self, board, repo, made):
        assert (made.top / "lock").read_text() == f"KEY=1\n{repo.path} yes\n"
        assert [each["id"] for each in board.json("ls", "--all")["sessions"]] == [made.row["id"]]

    def test_it_has_what_is_committed_and_the_files_to_copy(self, made):
        assert (made.top / "app/.env").exists() and not (made.top / "build").exists()
        assert (made.top / "app/a.py").read_text() == "a\n"

    def test_the_repositorys_index_is_untouched(self, repo, made):
        assert (repo.path / ".git/index").read_bytes() == made.index_before

    def test_all_that_changes_after_the_set_up_is_the_sessions_work(self, board, repo):
        row = board.json("start", "--worktree", "own", "--", "cat")["session"]
        Repo(row["cwd"]).commit({"app/a.py": "a\nb\n"})
        assert [file["path"] for file in board.json("diff", row["id"])["files"]] == ["app/a.py"]

    def test_a_second_session_on_its_branch_uses_it_with_no_set_up(self, board, repo):
        top = ScriptedAgent(board, repo.path, worktree="twice").cwd
        (top / "lock").unlink()
        assert ScriptedAgent(board, repo.path, worktree="twice").cwd == top and not (top / "lock").exists()

    def test_starts_at_once_with_one_prompt_get_a_branch_each(self, board, repo):
        rpc = board.rpc()
        for _ in range(4):
            rpc.request(
                "start", args=["cat"], cwd=str(repo.path), env=board.env, worktree="", prompt="Fix it, now!"
            )
        branches = {rpc.result()["session"]["place"]["branch"] for _ in range(4)}
        assert branches == {"fix-it-now", "fix-it-now-2", "fix-it-now-3", "fix-it-now-4"}

    def test_without_a_prompt_its_branch_gets_a_plain_name(self, board, repo):
        assert board.json("start", "shell", "--worktree")["session"]["place"]["branch"].startswith("work-")


def test_a_start_that_is_refused_leaves_no_worktree_or_branch(board):
    repo = Repo.create(board.project, {"a.py": "a\n"})
    repo.git("branch", "old")
    unborn = Repo.create(board.root / "unborn")
    board.json("up")
    rpc, start = board.rpc(), {"args": ["cat"], "cwd": str(repo.path), "env": board.env, "worktree": "new"}
    bad_names = ("-f", "--force", "a b", "a..b", "HEAD", "@{-1}", "a\0")
    for params, code in [
        *(({"worktree": name}, "bad_branch") for name in bad_names),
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
    ]:
        assert refused(rpc, "start", **start | params).code == code, params
    assert board.json("ls", "--all")["sessions"] == []
    expect_no_worktree(board, repo, ["main", "old"])


def expect_no_worktree(board, repo, branches):
    assert repo.branches() == branches
    assert repo.git("worktree", "list").count("\n") == 0
    assert not any((board.callboard_home / "worktrees").iterdir())


def test_a_set_up_that_fails_leaves_only_its_session_to_read(board):
    repo = Repo.create(board.project, {"a.py": "a\n"})
    board.json("projects", "set", "--setup", "echo no network; exit 7")
    error = refused(board.rpc(), "start", args=["cat"], cwd=str(repo.path), env=board.env, worktree="new")
    assert error.code == "setup_failed" and "code 7" in str(error)
    (failed,) = board.json("ls", "--all")["sessions"]
    assert failed["title"] == "Set up new"
    assert failed["id"] in str(error) and "no network" in board.text(failed["id"])
    expect_no_worktree(board, repo, ["main"])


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


class TestRemoval(SharesBoard):
    @pytest.fixture
    def repo(self, board, tmp_path):
        remote = Repo.create(tmp_path / "remote", None, "--bare")
        repo = Repo.create(tmp_path / tmp_path.name, IGNORED | {"a.py": "a\n"})
        repo.git("remote", "add", "origin", str(remote.path))
        repo.write({".env": "KEY=1\n"})
        repo.git("config", "status.showUntrackedFiles", "no")
        board.feed.call("projects/set", cwd=str(repo.path), copy=[".env"])
        return repo

    @pytest.fixture
    def agent(self, board, repo):
        return ScriptedAgent(board, repo.path, worktree="work")

    @pytest.fixture
    def tree(self, agent):
        """A worktree with nothing to lose: its session has ended, and its one commit is pushed."""
        tree = Repo(agent.cwd)
        with agent.turn():
            tree.commit({"a.py": "committed\n"})
        agent.rpc.call("stop", session=agent.id)
        tree.git("push", "--quiet", "origin", "work")
        return tree

    @pytest.fixture
    def refusal(self, agent):
        def message(**params):
            error = refused(agent.rpc, "worktree/rm", worktree=str(agent.cwd), **params)
            assert agent.cwd.exists()
            return str(error)

        return message

    def test_not_even_force_removes_one_with_a_session(self, refusal):
        assert "has sessions in it" in refusal(force=True)

    def test_not_even_force_removes_a_locked_one(self, tree, refusal):
        tree.git("worktree", "lock", ".")
        assert "is locked" in refusal(force=True)

    def test_a_commit_that_is_nowhere_else_prevents_it_on_a_branch_or_on_none(self, tree, refusal):
        tree.commit({"a.py": "not pushed\n"})
        assert "1 commit that no remote or other branch has" in refusal()
        tree.git("push", "--quiet", "origin", "work")
        tree.git("checkout", "--quiet", "--detach")
        tree.commit({"a.py": "on no branch\n"})
        assert "1 commit" in refusal()

    def test_an_uncommitted_change_prevents_it_even_if_git_is_told_to_hide_it(self, tree, refusal):
        tree.write({"untracked": "x"})
        assert "uncommitted changes to untracked" in refusal()
        tree.write({"untracked": None, "a.py": "edited\n"})
        assert "uncommitted changes to a.py" in refusal()
        tree.git("update-index", "--assume-unchanged", "a.py")
        assert "uncommitted changes to a.py" in refusal()

    def test_a_copied_file_that_was_changed_prevents_it_whatever_its_time(self, board, repo, tree, refusal):
        tree.write({".env": "KEY=new\n", "build/output": "x"})
        assert "the ignored .env" in refusal()
        (listed,) = board.feed.call("worktree/list", cwd=str(repo.path))["worktrees"]
        assert listed["unsaved"] == ["the ignored .env"]
        os.utime(tree.path / ".env", (0, 0))
        assert "the ignored .env" in refusal()

    def test_work_in_a_checkout_inside_an_ignored_folder_prevents_it(self, tree, refusal):
        tree.git("worktree", "add", "--quiet", "--detach", "build/inner")
        tree.write({"build/inner/a.py": "edited\n"})
        tree.git("clone", "--quiet", ".", "build/clone")
        Repo(tree.path / "build/clone").commit({"a.py": "only here\n"})
        expected = "in build/clone, 1 commit that no remote has; in build/inner, uncommitted changes to a.py"
        assert expected in refusal()

    def test_one_with_nothing_to_lose_goes_and_its_branch_and_diff_stay(self, board, repo, agent, tree):
        tree.write({".env": "KEY=1\n", "build/output": "x"})
        tree.git("clone", "--quiet", ".", "build/clone")
        assert "The branch work stays" in board.run("worktree", "rm", "work", cwd=repo.path).stdout
        assert not tree.path.exists() and repo.branches() == ["main", "work"]
        assert "+committed" in agent.diff()["patch"]

    def test_the_main_checkout_is_no_worktree_to_remove(self, board, repo):
        for name in ("main", str(repo.path), "--force"):
            assert (
                refused(board.feed, "worktree/rm", worktree=name, cwd=str(repo.path)).code
                == "unknown_worktree"
            )

    def test_force_removes_one_with_changes(self, board, repo, tree):
        tree.write({"x": ""})
        board.feed.call("worktree/rm", worktree="work", project=repo.path.name, force=True)
        assert board.json("worktree", "list", cwd=repo.path) == {"worktrees": []}

    def test_one_whose_folder_is_gone_needs_no_force(self, board, repo, tree):
        shutil.rmtree(tree.path)
        board.feed.call("worktree/rm", worktree="work", project=repo.path.name)
        assert board.json("worktree", "list", cwd=repo.path) == {"worktrees": []}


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
