"""Where Fix and a ticket start, with real git and the real gh."""

from pathlib import Path

import pytest

from support import toy
from support.board import eventually
from support.repos import Repo

pytestmark = pytest.mark.slow


@pytest.fixture
def clone(board):
    board.configure(toy.CONFIG)
    return Repo.create(board.project, {"a": "a", ".gitignore": "*.log\n"})


def push_elsewhere(hosted, branch):
    """Someone else's commit. Returns it."""
    commit = hosted.bare.git("commit-tree", "main^{tree}", "-p", "main", "-m", "Theirs")
    hosted.bare.git("update-ref", f"refs/heads/{branch}", commit)
    return commit


def test_a_fix_starts_on_the_latest_commit_of_a_branch_that_the_main_checkout_has(board, github, clone):
    app = github.host(clone, "acme/app")
    clone.git("switch", "--quiet", "--create", "topic")
    clone.write({"a": "half done"})
    before, head = clone.git("rev-parse", "HEAD"), push_elsewhere(app, "topic")

    row = board.json("prs", "fix", app.pull("Topic", "topic", "FAILURE"), "toy")["session"]
    tree = Repo(row["cwd"])
    assert (tree.git("rev-parse", "HEAD"), row["place"]["branch"]) == (head, "topic-2")
    assert "#1 Failing" in row["card"]["chips"]
    assert (clone.git("rev-parse", "HEAD"), (clone.path / "a").read_text()) == (before, "half done")
    log = Path(tree.path, "acts.log")
    eventually(lambda: log.exists() and "Remote: origin\nBranch: topic\n" in log.read_text(), "where to push")


def test_a_forks_branch_is_not_taken_for_ours_of_the_same_name(board, github, clone):
    app = github.host(clone, "acme/app")
    clone.git("branch", "topic")
    clone.git("clone", "--quiet", "--origin=parent", ".", str(board.root / "fork"))
    eve = github.host(fork := Repo(board.root / "fork"), "eve/app")
    clone.git("remote", "add", "eve", fork.git("config", "remote.origin.url"))
    before, head = clone.git("rev-parse", "topic"), push_elsewhere(eve, "topic")

    number = app.pull("Eve's", "topic", "FAILURE", headRepository={"nameWithOwner": "eve/app"})
    tree = Repo(board.json("prs", "fix", number, "toy")["session"]["cwd"])
    assert (tree.git("rev-parse", "HEAD"), clone.git("rev-parse", "topic")) == (head, before)


@pytest.mark.parametrize("has_old_copy", [False, True])
def test_a_ticket_starts_on_what_was_pushed_to_its_branch(board, github, clone, has_old_copy):
    app = github.host(clone, "acme/app")
    if has_old_copy:
        clone.git("branch", "1-greet")
    head = push_elsewhere(app, "1-greet")
    row = board.json("tickets", "start", app.issue("Greet"), "toy")["session"]
    assert (Repo(row["cwd"]).git("rev-parse", "HEAD"), row["place"]["branch"]) == (head, "1-greet")
