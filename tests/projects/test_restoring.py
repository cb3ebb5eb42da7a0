"""A session whose worktree is gone gets it back, with its branch's work."""

import shutil

import pytest

from support.repos import Repo, ScriptedAgent


@pytest.fixture
def repo(board):
    repo = Repo.create(board.project, {"a": "a", ".gitignore": ".env\nready\n"})
    repo.write({".env": "A=1"})
    return repo


@pytest.fixture
def ended(board, repo):
    agent = ScriptedAgent(board, repo.path, worktree="topic")
    Repo(agent.cwd).commit({"b": "b"})
    board.rpc().call("stop", session=agent.id)
    return agent


@pytest.mark.parametrize("how", ["removed", "deleted", "checked out since"])
def test_it_is_made_in_the_same_folder_and_set_up(board, repo, ended, how):
    if how == "deleted":
        shutil.rmtree(ended.cwd)
    else:
        board.rpc().call("worktree/rm", worktree=str(ended.cwd), force=True)
    if how == "checked out since":
        repo.git("switch", "--quiet", "topic")
    board.rpc().call("projects/set", cwd=str(repo.path), setup="touch ready", copy=[".env"])
    board.rpc().call("worktree/restore", session=ended.id, env=board.env)
    assert {"b", ".env", "ready"} <= {each.name for each in ended.cwd.iterdir()}


def test_one_that_is_there_is_left_alone(board, ended):
    (ended.cwd / "b").write_text("edited")
    board.rpc().call("worktree/restore", session=ended.id, env=board.env)
    assert (ended.cwd / "b").read_text() == "edited"
