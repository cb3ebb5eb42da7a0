"""A session's diff after rebases, merges and the like, whether or not Callboard looked between the steps."""

import subprocess

import pytest

from callboard.projects import attribution
from callboard.projects.attribution import Candidate, WorkPeriod
from callboard.projects.checkout import checkout_of
from callboard.projects.checkout_store import CheckoutStore, StoredChanges
from support.repos import GIT_ENV, Repo, ScriptedAgent, numbered

pytestmark = pytest.mark.slow


def edit(line, text, file="a"):
    return f"sed -i '{line}s/.*/{text}/' {file}"


MINE = f"{edit(5, 'mine')}; git commit -qam mine"
APART = f"{edit(12, 'apart')}; git commit -qam apart"
RESOLVE = "sed -i '/^<<<<<<</,/^>>>>>>>/c both' a; git add a"
CONTINUE = f"{RESOLVE}; git rebase --continue"
AS_IT_WAS, RESOLVED = ["a", "-5", "+mine"], ["a", "-theirs", "+both"]

# Steps on the branch `topic`, and the diff's files and lines after them. Since `topic` began, `main` has
# changed lines 5 and 20 of `a` and all of `b`. A step that starts with `user:` is not the session's.
STORIES = {
    "rebase": ([MINE, "git rebase main", CONTINUE], RESOLVED),
    "rebase by patches": ([MINE, "git rebase --apply main", CONTINUE], RESOLVED),
    "rebase of two": ([MINE, APART, "git rebase main", CONTINUE], [*RESOLVED, "-12", "+apart"]),
    "clean rebase": ([APART, "git rebase main", edit(1, "more")], ["a", "-1", "+more", "-12", "+apart"]),
    "rebase aborted": ([MINE, "git rebase main", "git rebase --abort"], AS_IT_WAS),
    "rebase skipped": ([MINE, "git rebase main", "git rebase --skip"], []),
    "rebase undone": ([MINE, "git rebase main", CONTINUE, "git reset --hard topic@{1}"], AS_IT_WAS),
    "rebase finished by the user": ([MINE, "git rebase main", f"user: {CONTINUE}"], RESOLVED),
    "rebase aborted by the user": ([MINE, "git rebase main", "user: git rebase --abort"], AS_IT_WAS),
    "rebase of the user's commit": ([f"user: {MINE}", "git rebase main", CONTINUE], RESOLVED),
    "rebase of the user's commit aborted": ([f"user: {MINE}", "git rebase main", "git rebase --abort"], []),
    "rebase and leave": ([MINE, "git rebase main", CONTINUE, "git checkout old"], RESOLVED),
    "abort and leave": ([MINE, "git rebase main", "git rebase --abort", "git checkout main"], AS_IT_WAS),
    "merge": ([MINE, "git merge main", f"{RESOLVE}; git commit --no-edit"], RESOLVED),
    "merge uncommitted": ([APART, "git merge --no-commit main"], ["a", "-12", "+apart"]),
    "merge aborted": ([MINE, "git merge main", "git merge --abort"], AS_IT_WAS),
    "merge aborted by the user": ([MINE, "git merge main", "user: git merge --abort"], AS_IT_WAS),
    "pull and edit": (["git merge main", edit(1, "one", "b")], ["b", "-theirs", "+one"]),
    "cherry-pick aborted": ([MINE, "git cherry-pick main", "git cherry-pick --abort"], AS_IT_WAS),
    "amend": ([MINE, f"{edit(5, 'better')}; git commit -qam x --amend"], ["a", "-5", "+better"]),
    "amend away": ([MINE, "git checkout HEAD~ a; git commit -qm x --amend --allow-empty"], []),
    "hard reset": ([MINE, APART, "git reset --hard HEAD~"], AS_IT_WAS),
    "hard reset by the user": ([MINE, "user: git reset --hard HEAD~"], []),
    "reset to main": ([MINE, "git reset --hard main"], []),
    "soft reset": ([f"user: {APART}", MINE, "git reset --soft HEAD~2"], AS_IT_WAS),
    "stash": ([MINE, edit(1, "more"), "git stash"], AS_IT_WAS),
    "stash across a pull": (
        [edit(5, "mine"), "git stash", "git merge main", "git stash pop", RESOLVE],
        RESOLVED,
    ),
    "switch": ([MINE, "git checkout main"], AS_IT_WAS),
    "switch and back": (
        [MINE, "git checkout old", "git checkout topic", APART],
        [*AS_IT_WAS, "-12", "+apart"],
    ),
    "switch and edit": (["git checkout main", edit(1, "one")], ["a", "-1", "+one"]),
    "switch dropping edits": ([MINE, edit(1, "more"), "git checkout --force main"], AS_IT_WAS),
    "commit on a side branch": (["git checkout -b side", MINE, "git checkout topic"], AS_IT_WAS),
    "merge of its side branch": (
        ["git checkout -b side", MINE, "git checkout topic", "git merge side"],
        AS_IT_WAS,
    ),
}


def diverged(path):
    repo = Repo.create(path, {"a": numbered(20), "b": "b\n"})
    repo.git("branch", "topic")
    repo.git("branch", "old")
    repo.commit({"a": numbered(20, l5="theirs", l20="theirs"), "b": "theirs\n"})
    repo.git("checkout", "--quiet", "topic")
    return repo


def run(repo, script):
    """A conflict fails, so the status says nothing."""
    env = GIT_ENV | {"GIT_EDITOR": "true"}
    subprocess.run(["sh", "-c", script], cwd=repo.path, env=env, capture_output=True)


def lines_of(patch):
    lines = [line for line in patch.splitlines() if not line.startswith("---")]
    return [line.removeprefix("+++ b/") for line in lines if line.startswith(("+", "-"))]


@pytest.mark.parametrize("looks", ["after each step", "before the last step", "at the end"])
@pytest.mark.parametrize("story", STORIES)
def test_the_diff_is_the_work_that_stands(tmp_path, story, looks):
    (steps, expected), repo, store = (
        STORIES[story],
        diverged(tmp_path / "repo"),
        CheckoutStore(tmp_path / "book"),
    )

    def look(*periods):
        store.record(store.scan(checkout_of(repo.path), 0), {"s": Candidate(list(periods))})

    store.stored = StoredChanges(last=store.scan(checkout_of(repo.path), 2e9).snapshot)
    is_users = [step.startswith("user:") for step in steps]
    last = len(steps) - 1
    at = {"after each step": range(last), "before the last step": [last - 1]}
    for number, step in enumerate(steps):
        run(repo, step.removeprefix("user:"))
        # A turn's start and end each bring a look.
        if number in (*at.get(looks, []), last) or is_users[number] != is_users[number + 1]:
            look(*[WorkPeriod("turn", 0)] * (not is_users[number]))
    assert lines_of(store.patch(attribution.whole(store.files_of("s"))).decode()) == expected


def test_a_review_outlasts_a_rebase_and_markers_show_only_while_they_are_there(board):
    repo = diverged(board.project)
    agent = ScriptedAgent(board, repo.path)
    with agent.turn():
        run(repo, f"{APART}; {MINE}")
    board.json("reviewed", agent.id)
    with agent.turn():
        run(repo, "git rebase main")
    assert "+<<<<<<<" in agent.diff()["patch"]
    board.kill_sidecar()
    agent.rpc = board.rpc()
    with agent.turn():
        run(repo, CONTINUE)
    assert lines_of(agent.diff(unreviewed=True)["patch"]) == RESOLVED
    assert agent.place(lambda place: place["changes"]["added"] == 2)["changes"]["files"] == 1
