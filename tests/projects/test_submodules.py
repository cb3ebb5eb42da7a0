"""How work in a submodule shows in a session's diff."""

import pytest

from support.repos import Hand, Repo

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
    hand = Hand(board, repo.path)
    with hand.turn():
        inner.write({"src/b.py": "one\n"})
    assert "+Uncommitted: changed src/b.py" in board.run("diff", hand.id, "--mark").stdout
    assert hand.counts(unreviewed=True) == {}
    with hand.turn():
        inner.write({"src/b.py": "two\n"})
    assert hand.counts(unreviewed=True) == {"lib": (1, 1)}
    with hand.turn():
        inner.git("checkout", "--quiet", ".")
    assert hand.counts() == {}


def test_a_commit_in_a_submodule_shows_before_and_after_its_parent_records_it(board, repo, inner):
    hand, old = Hand(board, repo.path), head(inner)
    with hand.turn():
        inner.commit({"src/b.py": "one\n"})
    moved = f"-Submodule at commit {old}\n+Submodule at commit {head(inner)}\n"
    assert moved in hand.diff()["patch"]
    with hand.turn():
        repo.git("commit", "--quiet", "--all", "--message=Bump")
    shown = hand.diff()
    assert moved in shown["patch"]
    after = shown["files"][0]["after"]
    assert head(inner) in hand.rpc.call("diff/text", session=hand.id, version=after)["text"]
    hand.rpc.call("reviewed", session=hand.id, seen={"lib": after})
    assert hand.counts(unreviewed=True) == {} and hand.place()["unreviewed"] is None


def test_a_submodule_that_a_merge_moved_is_not_the_sessions_work(board, repo, inner):
    repo.git("switch", "--quiet", "--create", "theirs")
    inner.commit({"src/b.py": "theirs\n"})
    repo.git("commit", "--quiet", "--all", "--message=Bump")
    repo.git("switch", "--quiet", "main")
    repo.git("submodule", "--quiet", "update")
    hand = Hand(board, repo.path)
    for command in (["merge", "--quiet", "theirs"], ["submodule", "--quiet", "update"]):
        with hand.turn():
            repo.git(*command)
        assert hand.counts() == {}


def test_what_the_user_changes_in_a_submodule_between_turns_is_left_out(board, repo, inner):
    hand = Hand(board, repo.path)
    inner.write({"src/b.py": "the user's\n"})
    with hand.turn():
        repo.write({"a.py": "edited\n"})
    assert hand.counts() == {"a.py": (1, 1)}
