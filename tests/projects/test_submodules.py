"""How work in a submodule shows in a session's diff."""

import pytest

from support.repos import Repo, ScriptedAgent

pytestmark = pytest.mark.slow


@pytest.fixture
def repo(board):
    library = Repo.create(board.root / "library", {"src/b.py": "b\n"})
    repo = Repo.create(board.project, {"a.py": "a\n"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", str(library.path), "lib")
    repo.git("commit", "--quiet", "--message=Add")
    return repo


@pytest.fixture
def inner(repo):
    return Repo(repo.path / "lib")


def head(repo):
    return repo.git("rev-parse", "HEAD").strip()


def test_each_edit_in_a_submodule_is_new_to_review_until_it_is_undone(board, repo, inner):
    agent = ScriptedAgent(board, repo.path)
    with agent.turn():
        inner.write({"src/b.py": "one\n"})
    assert "+Uncommitted: changed src/b.py" in board.run("diff", agent.id, "--mark").stdout
    assert agent.counts(unreviewed=True) == {}
    with agent.turn():
        inner.write({"src/b.py": "two\n"})
    assert agent.counts(unreviewed=True) == {"lib": (1, 1)}
    with agent.turn():
        inner.git("checkout", "--quiet", ".")
    assert agent.counts() == {}


def test_a_commit_in_a_submodule_shows_before_and_after_its_parent_records_it(board, repo, inner):
    agent, old = ScriptedAgent(board, repo.path), head(inner)
    with agent.turn():
        inner.commit({"src/b.py": "one\n"})
    moved = f"-Submodule at commit {old}\n+Submodule at commit {head(inner)}\n"
    assert moved in agent.diff()["patch"]
    with agent.turn():
        repo.git("commit", "--quiet", "--all", "--message=Bump")
    shown = agent.diff()
    assert moved in shown["patch"]
    after = shown["files"][0]["after"]
    assert head(inner) in agent.rpc.call("diff/text", session=agent.id, version=after)["text"]
    agent.rpc.call("reviewed", session=agent.id, seen={"lib": after})
    assert agent.counts(unreviewed=True) == {} and agent.place()["unreviewed"] is None


def test_a_submodule_that_a_merge_moved_is_not_the_sessions_work(board, repo, inner):
    repo.git("switch", "--quiet", "--create", "theirs")
    inner.commit({"src/b.py": "theirs\n"})
    repo.git("commit", "--quiet", "--all", "--message=Bump")
    repo.git("switch", "--quiet", "main")
    repo.git("submodule", "--quiet", "update")
    agent = ScriptedAgent(board, repo.path)
    for command in (["merge", "--quiet", "theirs"], ["submodule", "--quiet", "update"]):
        with agent.turn():
            repo.git(*command)
        assert agent.counts() == {}


def test_what_the_user_changes_in_a_submodule_between_turns_is_left_out(board, repo, inner):
    agent = ScriptedAgent(board, repo.path)
    inner.write({"src/b.py": "the user's\n"})
    with agent.turn():
        repo.write({"a.py": "edited\n"})
    assert agent.counts() == {"a.py": (1, 1)}
