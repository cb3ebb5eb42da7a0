"""A conversation is forked, handed off, read, found and resumed."""

import re

import pytest
from playwright.sync_api import expect

from editor.test_palette import newcomer
from support.model import HELLO
from support.model.side_jobs import TITLE
from support.sharing import shared

pytestmark = [pytest.mark.editor, pytest.mark.agents]

MANUAL = {"callboard.arguments": {"claude": ["--permission-mode", "manual"]}}
AS_CONFIGURED = ["claude", "--permission-mode", "manual"]


def after_one_turn(board, session, prompt):
    board.call("send", session=session, text=prompt, wait=True)
    return board.row(session, lambda row: (row["state"], row["title"]) == ("idle", TITLE))


def test_a_new_session_gets_the_prompt_that_was_typed_for_it(editor, window):
    editor.configure({"callboard.defaultHarness": "shell"})
    window.run("Callboard: New Session with Prompt…")
    window.reply("What should the agent do", "echo $((6 * 7)) pangolins")
    expect(window.terminal).to_contain_text("42 pangolins")


class TestARunningConversation:
    @shared
    def first(board, shared_claude):
        return after_one_turn(board, shared_claude, "Think of a pangolin.")

    def test_a_fork_opens_in_a_tab_with_what_was_said(self, window, board, first):
        window.run("Callboard: Fork Session")
        window.choose("which session", first["title"])
        newcomer(board, {first["id"]})
        expect(window.tabs).to_have_count(1)
        expect(window.terminal).to_contain_text("pangolin")

    def test_a_hand_off_gets_a_recap_and_the_usual_arguments(self, editor, window, board, first):
        editor.configure(MANUAL)
        window.run("Callboard: Hand Off…")
        window.choose("which session", first["title"])
        window.choose("Hand off to which agent", "Claude Code")
        taker = board.row(newcomer(board, {first["id"]})["id"], lambda row: row["request"])
        assert "pangolin" in taker["request"] and taker["argv"] == AS_CONFIGURED

    def test_it_is_shown_as_text(self, window, first):
        window.run("Callboard: Show Conversation")
        window.choose("which session", first["title"])
        expect(window.text).to_contain_text(HELLO)

    def test_the_usage_report_names_its_project(self, window, first):
        window.run("Callboard: Show Usage")
        expect(window.text).to_contain_text(window.folder.name)


class TestAConversationWithNoSession:
    @shared
    def past(board, shared_claude, shared_sessions):
        row = after_one_turn(board, shared_claude, "Think of a wombat.")
        shared_sessions.clear()
        board.clear()
        return row

    @pytest.fixture
    def hit(self, editor, window, past):
        """The search has found it, while a file is open."""
        editor.configure(MANUAL)
        (window.folder / "notes.txt").write_text("mine")
        window.open_file("notes.txt")
        window.keyboard.press("Control+Shift+Quote")
        expect(window.page.get_by_placeholder("Search sessions")).to_be_focused()
        window.keyboard.type("wombat")
        hit = window.choices.filter(has_text="Think of a wombat", has_not_text=re.compile("Nothing found"))
        expect(hit).to_be_visible()
        return hit

    def test_the_search_previews_it_and_follows_each_key(self, window, hit):
        expect(window.page.locator(".view-lines", has_text=HELLO.split()[-2])).to_contain_text("wombat")
        window.keyboard.type("zzz")
        expect(window.choices.locator(".label-name").first).to_have_text("Nothing found.")
        window.picker.press("Escape")
        window.expect_layout(["notes.txt"])

    def test_its_hit_resumes_it_beside_the_file_with_the_usual_arguments(self, window, board, past, hit):
        hit.click()
        expect(window.terminal).to_contain_text("Think of a wombat.")
        assert [len(group) for group in window.layout()] == [2]
        resumed = board.wait(newcomer(board, set())["id"], "idle")
        assert (resumed["conversationId"], resumed["argv"]) == (past["conversationId"], AS_CONFIGURED)
