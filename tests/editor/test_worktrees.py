"""A worktree or a folder that is in use, or gone, is no dead end."""

import pytest
from playwright.sync_api import expect

from editor.test_projects import repo  # noqa: F401
from editor.test_reviewing import Agent
from support.board import eventually

pytestmark = pytest.mark.editor


def test_a_worktree_in_use_is_stopped_and_removed_and_resume_makes_it_again(window, board, repo):  # noqa: F811
    agent = Agent(board, "cache", worktree="topic")
    window.use_menu(agent.id, "Remove Worktree…")
    expect(window.dialog).to_contain_text('It is in use by "cache".')
    window.dialog.get_by_role("button", name="Stop and Remove").click()
    eventually(lambda: not agent.tree.path.exists(), "the worktree to go")

    window.use_tool(agent.id, "Resume")
    expect(window.dialog).to_contain_text('The worktree of "cache" is gone.')
    window.dialog.get_by_role("button", name="Make It Again").click()
    expect(window.tab("cache")).to_be_visible()
    board.wait(agent.id, "idle")
    assert agent.tree.git("branch", "--show-current") == "topic"
