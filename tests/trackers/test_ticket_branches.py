"""Where the branch of a ticket starts."""

import pytest

from callboard.errors import Refusal
from callboard.trackers.default_branch import start_of
from support import agents
from support.repos import GIT_ENV, Repo


@pytest.fixture
def origin(tmp_path):
    return Repo.create(tmp_path / "origin", {"a": "a"}, "--initial-branch=develop")


@pytest.fixture
def clone(tmp_path, origin):
    """It is on a branch with work of its own."""
    origin.git("clone", "--quiet", ".", str(tmp_path / "clone"))
    clone = Repo(tmp_path / "clone")
    clone.git("switch", "--quiet", "--create", "feature")
    clone.commit({"unrelated": "x"})
    return clone


def start(clone, branch="7-greet"):
    base, warning = start_of(clone.path, branch, None, GIT_ENV)
    return base and clone.git("rev-parse", base), warning


def test_it_starts_from_what_the_remote_has_now_and_no_local_branch_moves(origin, clone):
    before = clone.git("rev-parse", "develop")
    origin.commit({"b": "b"})
    assert start(clone) == (origin.git("rev-parse", "HEAD"), None)
    assert clone.git("rev-parse", "develop") == before


def test_a_local_default_branch_that_is_ahead_is_the_newer_copy(clone):
    clone.git("branch", "--force", "develop", "feature")
    assert start(clone) == (clone.git("rev-parse", "develop"), None)


def test_a_new_default_branch_of_the_remote_counts(origin, clone):
    origin.git("switch", "--quiet", "--create", "next")
    origin.commit({"b": "b"})
    assert start(clone) == (origin.git("rev-parse", "next"), None)


def test_without_the_remote_it_starts_from_the_last_copy_and_says_so(origin, clone):
    origin.commit({"b": "b"})
    clone.git("fetch", "--quiet")
    origin.path.rename(origin.path.with_name("away"))
    commit, warning = start(clone)
    assert commit == clone.git("rev-parse", "origin/develop")
    assert "your last copy of develop" in warning


def test_with_no_remote_the_default_branch_is_known_by_its_name_or_asked_for(clone):
    clone.git("remote", "remove", "origin")
    with pytest.raises(Refusal, match="--base"):
        start(clone)
    clone.git("branch", "--move", "develop", "master")
    assert start(clone) == (clone.git("rev-parse", "master"), None)


def test_a_branch_that_exists_is_taken_as_it_is(origin, clone):
    origin.git("branch", "theirs")
    clone.git("fetch", "--quiet")
    assert start(clone, "feature") == start(clone, "theirs") == (None, None)


@pytest.mark.slow
@pytest.mark.agents
def test_an_agent_on_a_ticket_gets_the_default_branch_or_the_base_that_is_named(board, github, model):
    clone = Repo.create(board.project, {"a": "a"})
    app = github.host(clone, "acme/app")
    clone.git("switch", "--quiet", "--create", "feature")
    clone.commit({"merged": "x"})
    clone.git("push", "--quiet", "origin", "HEAD:main")
    clone.git("update-ref", "refs/remotes/origin/main", "main")
    clone.commit({"unrelated": "x"})
    agent = agents.prepare("claude", board.home, board.project, model)
    board.env |= GIT_ENV | agent.env | {"PATH": f"{github.program.parent}:{agent.env['PATH']}"}

    def head_of(*flags):
        started = board.json("tickets", "start", app.issue("Greet"), "claude", *flags, "--", *agent.args)
        return Repo(started["session"]["cwd"]).git("rev-parse", "HEAD")

    assert head_of() == app.bare.git("rev-parse", "main")
    assert head_of("--base", "HEAD") == clone.git("rev-parse", "feature")
