"""A session starts on no old copy of a branch, and nothing of the person's is lost for that."""

import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from callboard.projects import branches
from callboard.projects.branches import Chooser, PullHead, fetch_upstream
from callboard.projects.checkout import checkout_of
from support.repos import GIT_ENV, Repo, ScriptedAgent

FIX = PullHead("origin", is_fork=False)


@pytest.fixture
def origin(tmp_path):
    origin = Repo.create(tmp_path / "origin", {"a": "a", ".gitignore": "*.log\n"})
    origin.git("switch", "--quiet", "--create", "topic")
    origin.commit({"b": "b"})
    return origin


@pytest.fixture
def clone(tmp_path, origin):
    """It has its own copy of `topic`, and is on `main`."""
    origin.git("clone", "--quiet", ".", str(tmp_path / "clone"))
    clone = Repo(tmp_path / "clone")
    clone.git("switch", "--quiet", "main")
    return clone


@pytest.fixture
def tree(tmp_path, clone):
    clone.git("worktree", "add", "--quiet", str(tmp_path / "tree"), "topic")
    return Repo(tmp_path / "tree")


def choose(clone, pull=None, busy=()):
    upstream, _ = fetch_upstream(clone.path, "topic", GIT_ENV)
    return Chooser(checkout_of(clone.path), upstream, pull, list(busy), GIT_ENV).choose("topic")


def tip(repo):
    return repo.git("rev-parse", "topic")


either = pytest.mark.parametrize("pull", [None, FIX], ids=["named", "fix"])


@either
def test_a_copy_that_is_behind_moves_forward(origin, clone, pull):
    origin.commit({"c": "c"})
    assert (choose(clone, pull).branch, tip(clone)) == ("topic", tip(origin))


@either
def test_a_worktree_that_is_behind_moves_forward(origin, clone, tree, pull):
    origin.commit({"c": "c"})
    assert (choose(clone, pull).branch, (tree.path / "c").read_text()) == ("topic", "c")


@either
def test_a_copy_that_is_ahead_is_the_newer_one(clone, tree, pull):
    tree.commit({"mine": "x"})
    choice = choose(clone, pull)
    assert (choice.branch, choice.warning) == ("topic", None)


@either
@pytest.mark.parametrize("rewrite", [("commit", "--amend", "--message=New"), ("reset", "--hard", "HEAD~")])
def test_after_a_force_push_the_old_copy_is_kept_and_not_used(origin, clone, pull, rewrite):
    before = tip(clone)
    origin.git(*rewrite)
    choice = choose(clone, pull)
    assert (choice.branch, str(choice.upstream), tip(clone)) == ("topic-2", "origin/topic", before)
    assert (
        choice.warning == "It is on topic-2, since your topic was replaced by a force-push to origin/topic."
    )


def test_commits_of_ones_own_are_left_out_of_a_fix_and_meant_by_name(origin, clone, tree):
    tree.commit({"mine": "x"})
    origin.commit({"c": "c"})
    before, fix, named = tip(clone), choose(clone, FIX), choose(clone)
    assert (fix.branch, str(fix.upstream), named.branch, tip(clone)) == (
        "topic-2",
        "origin/topic",
        "topic",
        before,
    )
    assert "has diverged from origin/topic" in named.warning


@pytest.mark.parametrize("file", ["b", "untracked"])
def test_a_fix_stays_out_of_uncommitted_work(clone, tree, file):
    tree.write({file: "half done"})
    assert (choose(clone, FIX).branch, choose(clone).branch) == ("topic-2", "topic")


@either
def test_an_ignored_file_is_not_written_over(origin, clone, tree, pull):
    tree.write({"notes.log": "mine"})
    origin.write({".gitignore": ""})
    origin.commit({"notes.log": "theirs"})
    assert (choose(clone, pull).branch, (tree.path / "notes.log").read_text()) == ("topic-2", "mine")


def test_no_file_changes_under_a_session_at_work(origin, clone, tree):
    origin.commit({"c": "c"})
    assert choose(clone, FIX, [tree.path]).branch == "topic-2"
    assert "is behind origin/topic" in choose(clone, None, [tree.path]).warning
    assert not (tree.path / "c").exists()


@either
def test_a_branch_that_is_being_rebased_is_left_alone(origin, clone, tree, pull):
    before = tip(clone)
    tree.git("-c", "sequence.editor=echo break >", "rebase", "--quiet", "--interactive", "main")
    origin.commit({"c": "c"})
    assert (choose(clone, pull).branch, tip(clone)) == ("topic-2", before)


def test_an_earlier_numbered_branch_is_used_again_and_anothers_is_not(origin, clone):
    clone.git("switch", "--quiet", "topic")
    clone.git("branch", "topic-2", "main")
    clone.git("branch", "--track", "topic-3", "origin/topic")
    origin.commit({"c": "c"})
    assert (choose(clone, FIX).branch, clone.git("rev-parse", "topic-3")) == ("topic-3", tip(origin))


def test_without_the_remote_the_last_copy_is_used_and_that_is_said(origin, clone):
    origin.path.rename(origin.path.with_name("away"))
    assert "your last copy of origin/topic" in fetch_upstream(clone.path, "topic", GIT_ENV)[1]
    assert fetch_upstream(clone.path, "new", GIT_ENV) == (None, None)


def test_a_worktree_gets_a_branch_that_was_never_fetched_or_is_in_the_main_checkout(board, origin):
    clone = Repo(board.project)
    clone.git("clone", "--quiet", "--single-branch", "--branch=main", str(origin.path), ".")
    theirs = Repo(ScriptedAgent(board, clone.path, worktree="topic").cwd)
    assert (theirs.git("rev-parse", "HEAD"), theirs.git("config", "branch.topic.remote")) == (
        tip(origin),
        "origin",
    )

    clone.commit({"unpushed": "x"})
    beside = ScriptedAgent(board, clone.path, worktree="main")
    assert (beside.place()["branch"], (beside.cwd / "unpushed").exists()) == ("main-2", True)


def test_a_remote_that_wants_a_password_raises_no_prompt(clone, tmp_path):
    class Locked(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(401)

    prompt = tmp_path / "askpass"
    prompt.write_text(f"#!/bin/sh\ntouch {tmp_path}/asked\n")
    prompt.chmod(0o755)
    with HTTPServer(("127.0.0.1", 0), Locked) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            clone.git("remote", "set-url", "origin", f"http://127.0.0.1:{server.server_port}/a.git")
            _, warning = fetch_upstream(clone.path, "topic", GIT_ENV | {"GIT_ASKPASS": str(prompt)})
        finally:
            server.shutdown()
    assert "your last copy of origin/topic" in warning
    assert "Username" in warning
    assert not (tmp_path / "asked").exists()


def test_a_remote_that_never_answers_is_not_given_the_time_of_a_fetch(clone, monkeypatch):
    monkeypatch.setattr(branches, "REMOTE_TIMEOUT", 0.5)
    monkeypatch.setattr(branches, "fetch", lambda *_: pytest.fail("It went on to fetch."))
    with socket.create_server(("127.0.0.1", 0)) as silent:
        clone.git("remote", "set-url", "origin", f"git://127.0.0.1:{silent.getsockname()[1]}/a.git")
        _, warning = fetch_upstream(clone.path, "topic", GIT_ENV)
    assert warning == "It starts from your last copy of origin/topic. The remote took too long."
