"""The Review and Issues tabs, with the real gh."""

import itertools
import re

import pytest
from playwright.sync_api import expect

from support.board import eventually
from support.repos import Repo
from support.trackers import LINEAR_KEY, GitHub, Linear

pytestmark = pytest.mark.editor

SHOPS = itertools.count()


@pytest.fixture
def shop(board, window):
    """A project of its own, since the window's is no repository. The sidecar remembers each by its name."""
    name = f"shop{next(SHOPS)}"
    clone = Repo.create(board.root / name, {"a": "a"})
    project = board.call("projects/set", project=str(clone.path), goal="Open by Friday")["project"]["id"]
    with GitHub(board) as github:
        yield github, github.host(clone, f"acme/{name}"), project
    github.program.unlink()
    board.call("linear/logout")
    board.call("projects/rm", project=project)
    if not window.page.is_closed():
        window.board.get_by_role("tab", name="Sessions").click()


def open_tab(window, name):
    window.board.get_by_role("tab", name=name).click()


def card(window, title):
    return window.board.get_by_role("article", name=re.compile(title))


def test_a_merge_that_is_undone_leaves_its_pull_request_open(window, shop):
    _, hosted, _ = shop
    number = hosted.pull("Cache the user lookup", "cache-users", "SUCCESS")
    open_tab(window, "Review")
    card(window, "Cache").get_by_role("button", name="Squash and Merge").click()
    card(window, "Cache").get_by_role("button", name="Undo").click()
    expect(card(window, "Cache").get_by_role("button", name="Squash and Merge")).to_be_enabled()
    assert (hosted.merges, hosted.pulls[number]["state"]) == ([], "OPEN")


def test_a_bypass_is_confirmed_first_and_goes_ahead_while_its_tab_is_away(window, shop):
    _, hosted, _ = shop
    number = hosted.pull("Raise it", "limits", mergeStateStatus="BLOCKED", reviewDecision="REVIEW_REQUIRED")
    open_tab(window, "Review")
    card(window, "Raise").get_by_role("button", name="Bypass and Merge").click()
    expect(window.dialog).to_contain_text("main is protected")
    window.dialog.get_by_role("button", name="Bypass and Merge").click()
    expect(card(window, "Raise")).to_contain_text("Merging in")
    open_tab(window, "Issues")
    eventually(lambda: hosted.merges == [(number, "squash")], "the merge")
    open_tab(window, "Review")
    expect(window.board).to_contain_text("No open pull requests.")


@pytest.mark.agents
def test_an_agent_starts_on_a_ticket_in_its_own_branch(window, board, shop):
    _, hosted, _ = shop
    hosted.issue("The cart forgets its items", "It is empty")
    open_tab(window, "Issues")
    card(window, "The cart").get_by_role("button", name="The cart").click()
    card(window, "The cart").get_by_role("button", name="Start an Agent…").click()
    window.choose("which agent", "Claude Code")
    expect(window.tab("#1 The cart")).to_be_visible()
    expect(card(window, "The cart").locator(".on-it")).to_contain_text("#1 The cart forgets its items")
    assert [row["place"]["branch"] for row in board.sessions()] == ["1-the-cart-forgets-its-items"]


@pytest.mark.agents
def test_an_agent_fixes_a_pull_request_on_its_branch_with_the_usual_arguments(editor, window, board, shop):
    _, hosted, _ = shop
    editor.configure({"callboard.arguments": {"claude": ["--permission-mode", "manual"]}})
    hosted.bare.git("branch", "fix/login", "main")
    hosted.pull("Fix the login redirect", "fix/login", "FAILURE")
    open_tab(window, "Review")
    card(window, "Fix the login").get_by_role("button", name="Fix…").click()
    window.choose("which agent", "Claude Code")
    expect(window.tab("Fix #1")).to_be_visible()
    expect(card(window, "Fix the login").locator(".on-it")).to_contain_text("Fix #1 Fix the login redirect")
    (row,) = board.sessions()
    assert (row["place"]["branch"], row["argv"][1:]) == ("fix/login", ["--permission-mode", "manual"])


def test_a_pull_request_that_is_out_of_date_says_so_and_offers_no_merge(window, shop):
    github, hosted, _ = shop
    hosted.pull("Cache the user lookup", "cache-users", "SUCCESS")
    open_tab(window, "Review")
    expect(card(window, "Cache")).to_be_visible()
    github.faults["Pulls"] = "hang up"
    window.board.get_by_role("button", name=f"Refresh {hosted.slug}").click()
    expect(window.board).to_contain_text("Can't reach github.localhost")
    expect(card(window, "Cache")).to_contain_text("Ready (stale)")
    expect(card(window, "Cache").get_by_role("button", name="Squash and Merge")).to_be_disabled()


def test_linears_tickets_are_listed_once_it_has_a_key(window, board, shop):
    board.call("projects/set", project=shop[2], tracker="linear")
    open_tab(window, "Issues")
    expect(window.board.get_by_role("button", name="Enter API Key")).to_be_visible()
    with Linear() as linear:
        linear.ticket("ENG-7", "Ship OAuth")
        board.call("linear/login", apiKey=LINEAR_KEY, url=linear.url)
        window.board.get_by_role("button", name="Refresh Linear").click()
        expect(card(window, "ENG-7 Ship OAuth")).to_contain_text("Todo · High · Ada")


def test_a_failing_pull_request_is_merged_only_after_a_dialog_that_says_so(window, shop):
    _, hosted, _ = shop
    failing = hosted.pull("Drop the cache", "drop", "FAILURE")
    open_tab(window, "Review")
    pull = card(window, "Drop the cache")
    pull.get_by_role("button", name="Squash and Merge Anyway…").click()
    expect(window.dialog).to_contain_text("though its checks fail")
    expect(window.dialog).to_contain_text("Failed: unit tests")
    window.dialog.get_by_role("button", name="Merge Anyway").click()
    eventually(lambda: hosted.merges == [(failing, "squash")], "the merge")


def test_a_merge_is_refused_if_a_check_has_failed_since_the_card_was_drawn(window, shop):
    _, hosted, _ = shop
    number = hosted.pull("Warm the cache", "warm", "SUCCESS")
    open_tab(window, "Review")
    pull = card(window, "Warm the cache")
    pull.get_by_role("button", name="Squash and Merge").click()
    hosted.set_checks(number, "FAILURE")
    expect(pull.get_by_role("alert")).to_contain_text("it was Ready when you looked, and now its checks fail")
    assert hosted.merges == []
