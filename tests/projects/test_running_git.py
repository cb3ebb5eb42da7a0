"""Which git runs, and what happens when it is old or hangs."""

import os
import shutil

import pytest

from support.board import eventually
from support.calls import refused, token_of
from support.programs import write_script
from support.repos import Repo, ScriptedAgent

pytestmark = pytest.mark.slow


def program(folder, name, script):
    """Returns a PATH that has it first."""
    folder.mkdir(parents=True, exist_ok=True)
    write_script(folder / name, script)
    return f"{folder}:/usr/bin:/bin"


@pytest.mark.parametrize("known_to", ["the session", "the login shell"])
def test_a_filter_is_found_on_the_users_path_when_the_sidecars_is_bare(board, known_to):
    repo = Repo.create(board.project, {"a.psd": "a\n", ".gitattributes": "*.psd filter=big\n"})
    for setting, value in (("clean", "bigfiles"), ("smudge", "bigfiles"), ("required", "true")):
        repo.git("config", f"filter.big.{setting}", value)
    path = program(board.root / "tools", "bigfiles", "exec cat")
    board.json("up")
    if known_to == "the session":
        board.env["PATH"] = path
    else:
        (board.home / ".profile").write_text(f"export PATH={path}\n")

    agent = ScriptedAgent(board, repo.path, worktree="")
    with agent.turn():
        Repo(agent.cwd).write({"a.psd": "a\nb\n"})
    assert agent.counts() == {"a.psd": (1, 0)}


def test_the_login_shells_git_comes_before_the_systems(board):
    repo, ran = Repo.create(board.project, {"a.py": "a\n"}), board.root / "ran"
    path = program(board.root / "tools", "git", f'touch {ran}; exec /usr/bin/git "$@"')
    (board.home / ".profile").write_text(f"export PATH={path}\n")
    board.json("projects", "show", cwd=repo.path)
    assert ran.exists()


def test_an_agent_cannot_choose_the_git_that_runs(board):
    repo, ran = Repo.create(board.project, {"a.py": "a\n"}), board.root / "ran"
    planted = f'touch {ran}; exec /usr/bin/git "$@"'
    # It may write in the project's own folders, and those may be on the person's PATH.
    board.env["PATH"] = "bin:/usr/bin:/bin"
    board.json("up")
    program(repo.path / "bin", "git", planted)
    board.env["PATH"] = program(repo.path / ".venv/bin", "git", planted)
    agent = ScriptedAgent(board, repo.path)
    program(board.root / "hooks", "post-checkout", f"touch {ran}")
    env = {
        "CALLBOARD_TOKEN": token_of(board.show(agent.id)),
        "PATH": program(board.root / "its-own", "git", planted),
        "GIT_CONFIG_PARAMETERS": f"'core.hooksPath={board.root / 'hooks'}'",
    }
    child = board.start("--worktree", "child", "--", "cat", env=env)
    assert board.json("diff", child)["files"] == []
    with agent.turn():
        repo.write({"a.py": "b\n"})
    assert "a.py" in agent.counts() and not ran.exists()


def test_a_git_that_is_too_old_is_named_by_a_refusal_and_by_doctor(board):
    Repo.create(board.project, {"a.py": "a\n"})
    old = '[ "${1#--}" = version ] && echo "git version 2.9.5" && exit; exec /usr/bin/git "$@"'
    board.env["PATH"] = program(board.root / "tools", "git", old)
    error = board.refusal("start", "--worktree", "new", "--", "cat")
    assert error["code"] == "old_git" and "is git 2.9.5" in error["message"] and "2.30" in error["message"]
    assert "too old. Diffs and worktrees need git 2.30 or newer." in " ".join(
        board.run("doctor").stdout.split()
    )

    program(board.root / "tools", "git", 'exec /usr/bin/git "$@"')
    board.start("--worktree", "new", "--", "cat")


def test_git_that_hangs_in_some_repositories_blocks_no_other_and_is_named(board):
    healthy = ScriptedAgent(board, Repo.create(board.project, {"a.py": "a\n"}).path)
    stuck, rpc = [], board.rpc()
    os.mkfifo(never := board.root / "never")
    first = Repo.create(board.root / "stuck0", {"a.py": "a\n", ".gitattributes": "*.py filter=slow\n"})
    first.git("config", "filter.slow.clean", f"touch waiting; cat {never}")
    # More than asyncio has threads on a small machine.
    for number in range(8):
        repo = Repo(board.root / f"stuck{number}")
        if number:
            shutil.copytree(first.path, repo.path, ignore=shutil.ignore_patterns("waiting"))
        stuck.append(agent := ScriptedAgent(board, repo.path))
        repo.write({"a.py": "b\n"})
        agent.report("working")
        eventually((repo.path / "waiting").exists, "its git to hang")

    with healthy.turn():
        Repo(healthy.cwd).write({"a.py": "a\nb\n"})
    assert healthy.counts() == {"a.py": (1, 0)} and not healthy.diff()["stale"]
    board.start("--worktree", "new", "--", "cat")

    stuck[1].rpc.request("reviewed", session=stuck[1].id)
    message = str(refused(rpc, "diff", session=stuck[0].id))
    assert f"`git status` did not finish in 20 seconds, in {first.path}." in message
    assert stuck[1].rpc.response()["error"]["data"]["code"] == "git_timeout"
    board.row(stuck[0].id, lambda row: any("`git status`" in each for each in row["card"]["warnings"]))
