"""What stands in the way of removing a worktree, and what doesn't."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from callboard.projects import unsaved
from callboard.projects.checkout import checkout_of
from support.calls import refused
from support.repos import Repo, ScriptedAgent

pytestmark = pytest.mark.slow

ALLOW_FILE = ("-c", "protocol.file.allow=always")


@pytest.fixture
def repo(board):
    """It ignores all that it doesn't track."""
    repo = Repo.create(board.project, {"package.json": "{}\n", ".env.example": "KEY=\n"})
    repo.write({".git/info/exclude": "*\n"})
    return repo


@pytest.fixture
def tree(board, repo):
    repo.git("worktree", "add", "--quiet", "-b", "work", str(board.root / "work"))
    return Repo(board.root / "work")


def losses(tree):
    return [loss.words for loss in unsaved.in_worktree(checkout_of(tree.path))]


def test_what_can_be_rebuilt_or_exists_elsewhere_needs_no_force(board, repo, tree):
    made = """
        node_modules/x/fixture.db web/node_modules/y/index.js env3/pyvenv.cfg env3/lib/a.py __pycache__/a.pyc
        .mypy_cache/cache.db target/CACHEDIR.TAG target/debug/app dist/app.js out/main.js .next/page .DS_Store
        a.egg-info/PKG-INFO main.o tsconfig.tsbuildinfo .husky/_/husky.sh anywhere/CMakeCache.txt anywhere/app
        coverage.xml .coverage.host.12 junit.xml lcov.info
    """
    tree.write(dict.fromkeys(made.split(), "x") | {"empty": "", ".env": "KEY=\n", "web/.env": "KEY=1\n"})
    repo.write({"web/.env": "KEY=1\n"})
    (tree.path / "link").symlink_to(repo.path / "web/.env")
    board.json("worktree", "rm", "work")
    assert not tree.path.exists() and (repo.path / "web/.env").exists()


@pytest.mark.parametrize(
    "path",
    [
        *("dev.sqlite3", ".env", "notes/plan.md", "train.log", "build/dev.db", "dist/.env"),
        *("runs/out/result.csv", "data/build/labels.csv", "target/labels.csv"),
    ],
)
def test_an_ignored_file_that_exists_only_there_is_named(repo, tree, path):
    repo.write({path: "other"})
    tree.write({path: "mine!", "node_modules/x/index.js": "x"})
    assert losses(tree) == [f"the ignored {path}"]


def test_a_folder_of_source_is_no_build_output_whatever_its_name(tree):
    tree.write({"build/release.sh": "x", "build/signing.key": "x"})
    tree.git("add", "--force", "build/release.sh")
    assert losses(tree)[1:] == ["the ignored build/signing.key"]


def test_a_link_to_a_file_is_no_copy_of_it(repo, tree):
    tree.write({"dev.db": "rows"})
    (repo.path / "dev.db").symlink_to(tree.path / "dev.db")
    assert losses(tree) == ["the ignored dev.db"]


def test_one_file_is_not_lost_among_many(tree):
    tree.write({f"var/uploads/{number}.png": "x" for number in range(50)} | {"var/z.db": "x", "z.txt": "x"})
    assert losses(tree) == ["the ignored var/uploads/ (50 files), var/z.db, z.txt"]


def test_a_repository_among_installed_packages_is_looked_into(repo, tree):
    tree.git("clone", "--quiet", str(repo.path), "node_modules/fork")
    assert losses(tree) == []
    (fork := Repo(tree.path / "node_modules/fork")).commit({".gitignore": "*.db\n"})
    fork.git("tag", "v1")
    fork.write({"dev.db": "rows"})
    assert losses(tree) == [
        "in node_modules/fork, the ignored dev.db",
        "in node_modules/fork, 1 commit that no remote has",
    ]


def test_only_a_submodule_with_work_needs_force(board, repo, tree):
    library = Repo.create(board.root / "library", {"b.py": "b\n", ".gitignore": "*.db\n"})
    repo.git(*ALLOW_FILE, "submodule", "--quiet", "add", "--force", str(library.path), "libs/b")
    repo.git("commit", "--quiet", "--message=Add")
    tree.git("merge", "--quiet", "main")
    tree.write({"libs/b/stray": "x"})
    assert losses(tree) == ["in libs/b, stray"]
    tree.write({"libs/b/stray": None})
    tree.git(*ALLOW_FILE, "submodule", "--quiet", "update", "--init")

    (inner := Repo(tree.path / "libs/b")).write({"b.py": "edited\n", "dev.db": "rows"})
    assert losses(tree) == ["in libs/b, uncommitted changes to b.py", "in libs/b, the ignored dev.db"]
    inner.git("stash", "--quiet")
    tree.git("submodule", "--quiet", "deinit", "--force", "libs/b")
    assert losses(tree) == ["in the submodule libs/b, 2 commits that no remote has"]
    tree.git(*ALLOW_FILE, "submodule", "--quiet", "update", "--init")
    inner.git("stash", "clear")
    board.json("worktree", "rm", "work")
    assert not tree.path.exists()


def test_a_force_covers_only_what_the_last_refusal_named(board, tree):
    tree.write({"dev.db": "rows"})
    message = board.refusal("worktree", "rm", "work")["message"]
    assert "has the ignored dev.db." in message and f"`callboard worktree rm {tree.path} --force`" in message
    tree.write({"notes.md": "later"})
    assert (
        "now has the ignored dev.db, notes.md"
        in board.refusal("worktree", "rm", "work", "--force")["message"]
    )
    assert board.json("worktree", "rm", "work", "--force")["dropped"] == ["the ignored dev.db, notes.md"]


def test_a_refusal_still_bounds_a_force_after_a_restart(board, tree):
    tree.write({"dev.db": "rows"})
    board.refusal("worktree", "rm", "work")
    board.json("restart")
    tree.write({"notes.md": "later"})
    assert "notes.md" in board.refusal("worktree", "rm", "work", "--force")["message"]


def test_a_failed_set_ups_refusal_bounds_a_force_too(board, repo):
    board.json("projects", "set", "--setup", "echo typed > .env; exit 1")
    board.refusal("start", "--worktree", "new", "--", "cat")
    [listed] = board.json("worktree", "list")["worktrees"]
    Repo(Path(listed["path"])).write({"notes.md": "later"})
    assert "notes.md" in board.refusal("worktree", "rm", "new", "--force")["message"]


def test_each_refusals_command_goes_ahead_from_any_folder(board, repo, tree):
    tree.write({"dev.db": "rows"})
    repo.git("worktree", "lock", str(tree.path))
    for _ in range(2):
        ScriptedAgent(board, tree.path)
    for code in ("in_use", "locked", "unsaved_work"):
        error = board.refusal("worktree", "rm", "work")
        assert error["code"] == code
        [command] = re.findall("`(.+)`", error["message"])
        env = board.env | {"PATH": f"{Path(sys.executable).parent}:{board.env['PATH']}"}
        subprocess.run(["sh", "-ec", command], cwd=board.root, env=env, check=True, timeout=60)
    assert not tree.path.exists()


def test_a_dialogs_force_covers_only_its_own_list(board, tree):
    tree.write({"dev.db": "rows"})
    seen = board.refusal("worktree", "rm", "work")["seen"]
    tree.write({"notes.md": "later"})
    # Someone else is told of the new file.
    board.refusal("worktree", "rm", "work")
    error = refused(board.rpc(), "worktree/rm", worktree=str(tree.path), force=True, seen=seen)
    assert error.code == "unsaved_work" and (tree.path / "notes.md").exists()


def test_a_failed_set_up_leaves_a_worktree_that_has_work(board, repo):
    board.json("projects", "set", "--setup", "echo typed > .env; exit 1")
    error = board.refusal("start", "--worktree", "new", "--", "cat")
    assert error["code"] == "setup_failed" and "stays, as it has the ignored .env" in error["message"]

    board.json("projects", "set", "--setup", "echo again >> .env")
    top = Path(board.json("start", "--worktree", "new", "--", "cat")["session"]["cwd"])
    assert (top / ".env").read_text() == "typed\nagain\n"


def test_a_failed_set_up_that_only_installed_packages_is_taken_back(board, repo):
    board.json("projects", "set", "--setup", "mkdir node_modules; echo x > node_modules/x; exit 1")
    assert board.refusal("start", "--worktree", "new", "--", "cat")["code"] == "setup_failed"
    assert repo.branches() == ["main"] and board.json("worktree", "list")["worktrees"] == []
