"""The Review and Issues tabs, with the real gh."""

import re

import pytest
from playwright.sync_api import expect

from support.board import eventually
from support.repos import Repo
from support.trackers import LINEAR_KEY, GitHub, Linear

pytestmark = pytest.mark.editor


@pytest.fixture
def shop(board, window, request):
    """A project of its own, since the window's is no repository. The sidecar remembers each by its name."""
    name = getattr(request, "param", "shop")
    clone = Repo.create(board.root / name, {"a": "a"})
    project = board.call("projects/set", project=str(clone.path), goal="Open by Friday")["project"]["id"]
    with GitHub(board) as github:
        yield github, github.host(clone, f"acme/{name}"), project
    github.program.unlink()
    board.call("linear/logout")
    board.call("projects/rm", project=project)
    if not window.page.is_closed():
        window.board.get_by_role("tab", name="Sessions").click()


@pytest.mark.agents
def test_pull_requests_are_merged_and_fixed_and_tickets_are_started(window, board, shop):
    github, hosted, project = shop
    hosted.issue("The cart forgets its items", "It is **empty** <img src=x>", ["bug"], ["Here too"])
    ready = hosted.pull("Cache the user lookup", "cache-users", "SUCCESS")
    hosted.bare.git("branch", "fix/login", "main")
    hosted.pull("Fix the login redirect, which loses the query string", "fix/login", "FAILURE")
    blocked = hosted.pull(
        "Raise the limits", "limits", mergeStateStatus="BLOCKED", reviewDecision="REVIEW_REQUIRED"
    )
    hosted.run("CI", "main", "success")
    hosted.run("CI", "fix/login", "failure")
    hosted.run("Deploy", "main", None)
    view = window.board

    def card(title):
        return view.get_by_role("article", name=re.compile(title))

    view.get_by_role("tab", name="Review").click()
    expect(card("Fix the login")).to_contain_text("Failed: unit tests")
    expect(view.locator(".run")).to_have_count(3)
    # Under the pointer a row keeps its place when it closes, but not when it is filtered out.
    view.get_by_role("button", name="Filter").click()
    card("Cache").hover()
    view.get_by_role("searchbox").fill("LOGIN fix")
    expect(view.get_by_role("article")).to_have_text([re.compile("Fix the login")])
    view.get_by_role("button", name="Filter").click()

    card("Cache").get_by_role("button", name="Squash and Merge").click()
    card("Cache").get_by_role("button", name="Undo").click()
    card("Raise").get_by_role("button", name="Bypass and Merge").click()
    expect(window.dialog).to_contain_text("main is protected")
    window.dialog.get_by_role("button", name="Bypass and Merge").click()
    expect(card("Raise")).to_contain_text("Merging in")

    # The sidecar keeps the merge while the tab is away.
    view.get_by_role("tab", name="Issues").click()
    card("The cart").get_by_role("button", name="The cart").click()
    expect(card("The cart").locator(".peeked")).to_contain_text("It is empty <img src=x>")
    card("The cart").get_by_role("button", name="Start an Agent…").click()
    window.choose("which agent", "Claude Code")
    expect(window.tab("#1 The cart")).to_be_visible()
    expect(card("The cart").locator(".on-it")).to_contain_text("#1 The cart forgets its items")

    view.get_by_role("tab", name="Review").click()
    card("Fix the login").get_by_role("button", name="Fix…").click()
    window.choose("which agent", "Claude Code")
    expect(window.tab("Fix #3")).to_be_visible()
    expect(card("Fix the login").locator(".on-it")).to_contain_text("Fix #3 Fix the login redirect")
    assert {row["place"]["branch"] for row in board.sessions()} == {
        "1-the-cart-forgets-its-items",
        "fix/login",
    }
    window.take_hands_off()
    expect(card("Cache")).to_be_visible()
    expect(card("Raise")).to_have_count(0)
    assert (hosted.merges, hosted.pulls[ready]["state"]) == ([(blocked, "squash")], "OPEN")
    github.faults["Pulls"] = "hang up"
    view.get_by_role("button", name="Refresh acme/shop").click()
    expect(view).to_contain_text("Can't reach github.localhost")
    expect(card("Cache")).to_contain_text("Ready (stale)")
    expect(card("Cache").get_by_role("button", name="Squash and Merge")).to_be_disabled()

    board.call("projects/set", project=project, tracker="linear")
    view.get_by_role("tab", name="Issues").click()
    expect(view.get_by_role("button", name="Enter API Key")).to_be_visible()
    with Linear() as linear:
        linear.ticket("ENG-7", "Ship OAuth")
        board.call("linear/login", apiKey=LINEAR_KEY, url=linear.url)
        view.get_by_role("button", name="Refresh Linear").click()
        expect(card("ENG-7 Ship OAuth")).to_contain_text("Todo · High · Ada")


@pytest.mark.parametrize("shop", ["till"], indirect=True)
def test_a_failing_pull_request_is_merged_only_after_a_dialog_that_says_so(window, shop):
    _, hosted, _ = shop
    failing = hosted.pull("Drop the cache", "drop", "FAILURE")
    window.board.get_by_role("tab", name="Review").click()
    card = window.board.get_by_role("article", name=re.compile("Drop the cache"))
    card.get_by_role("button", name="Squash and Merge Anyway…").click()
    expect(window.dialog).to_contain_text("though its checks fail")
    expect(window.dialog).to_contain_text("Failed: unit tests")
    window.dialog.get_by_role("button", name="Merge Anyway").click()
    eventually(lambda: hosted.merges == [(failing, "squash")], "the merge")


@pytest.mark.parametrize("shop", ["stock"], indirect=True)
def test_a_merge_is_refused_if_a_check_has_failed_since_the_card_was_drawn(window, shop):
    _, hosted, _ = shop
    number = hosted.pull("Warm the cache", "warm", "SUCCESS")
    window.board.get_by_role("tab", name="Review").click()
    card = window.board.get_by_role("article", name=re.compile("Warm the cache"))
    card.get_by_role("button", name="Squash and Merge").click()
    hosted.set_checks(number, "FAILURE")
    expect(card.get_by_role("alert")).to_contain_text("it was Ready when you looked, and now its checks fail")
    assert hosted.merges == []
