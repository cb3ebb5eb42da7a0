"""What stops a merge, and what must not, with the real gh."""

import json
import shlex

import pytest

from support.repos import Repo, ScriptedAgent

pytestmark = pytest.mark.slow

BLOCKED = {"mergeStateStatus": "BLOCKED"}


@pytest.fixture
def app(board, github):
    hosted = github.host(Repo.create(board.project, {"a": "a"}), "acme/app")
    board.json("up")
    return hosted


def merge_all(board, *orders):
    """Each is a pull request and flags. They wait out their five seconds together."""
    head = Repo(board.project).git("rev-parse", "HEAD")
    commands = [board.popen("prs", "merge", "--json", "--head", head, *order) for order in orders]
    replies = [json.loads(command.communicate()[0]) for command in commands]
    return [reply.get("error", reply) for reply in replies]


def listed(board):
    return {each["number"]: each for each in board.json("prs", "list")["repositories"][0]["pullRequests"]}


def test_what_is_not_ready_is_merged_only_by_the_command_that_its_refusal_names(board, app):
    orders = {
        "failing": [app.pull("Failing", "a", "FAILURE")],
        "checks-running": [app.pull("Running", "b", "PENDING")],
        "changes-requested": [app.pull("Disliked", "c", reviewDecision="CHANGES_REQUESTED")],
        "failing --bypass": [app.pull("Failing and protected", "d", "FAILURE", **BLOCKED), "--bypass"],
    }
    refusals = merge_all(board, *orders.values())
    assert ({each["code"] for each in refusals}, app.merges) == ({"not_ready"}, [])

    cures = [each["message"].split("`")[1] for each in refusals]
    assert [cure.partition("--verdict ")[2] for cure in cures] == list(orders)
    commands = [board.popen(*shlex.split(cure)[1:]) for cure in cures]
    assert [each.communicate()[0] for each in commands] == [b"Merged #%d.\n" % n for n in (1, 2, 3, 4)]


def test_a_protected_branchs_refusal_names_the_whole_command(board, app):
    [refusal] = merge_all(board, [app.pull("Failing and protected", "d", "FAILURE", **BLOCKED)])
    assert refusal["code"] == "protected"
    assert board.run(*shlex.split(refusal["message"].split("`")[1])[1:]).stdout == "Merged #1.\n"


def test_a_verdict_that_has_changed_since_it_was_shown_stops_a_merge_unless_it_is_ready(board, app):
    changes = [("SUCCESS", "FAILURE"), ("SUCCESS", "PENDING"), ("PENDING", "FAILURE"), ("PENDING", "SUCCESS")]
    later = {app.pull("Title", "branch", before): after for before, after in changes}
    shown = listed(board)
    for number, checks in later.items():
        app.set_checks(number, checks)
    replies = merge_all(board, *([number, "--verdict", shown[number]["verdict"]] for number in later))
    assert [each.get("code") for each in replies] == ["verdict_changed"] * 3 + [None]
    assert app.merges == [(4, "squash")]


def test_a_stacked_pull_request_is_not_offered_for_merging(board, app):
    app.stacks = [[app.pull("Lower", "a"), app.pull("Upper", "b", "FAILURE", baseRefName="a")]]
    app.pull("Alone", "c")
    actions = {number: each["actions"] for number, each in listed(board).items()}
    assert actions == {1: [], 2: ["fix"], 3: ["merge"]}
    assert (merge_all(board, [1])[0]["code"], app.merges) == ("stacked", [])


def test_a_pull_request_of_a_renamed_repository_is_merged_by_its_address(board, github, app):
    github.rename("acme/app", "apex/shop")
    number = app.pull("Title", "branch")
    assert merge_all(board, [listed(board)[number]["url"]]) == [{"merged": True, "number": number}]


def test_a_renamed_repository_is_not_taken_for_a_fork(board, github, app):
    github.rename("acme/app", "apex/shop")
    agent = ScriptedAgent(board, board.project, worktree="mine")
    number = app.pull("Title", "mine")
    assert listed(board)[number]["sessions"] == [agent.id]
