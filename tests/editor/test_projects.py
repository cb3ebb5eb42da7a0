"""Projects and new worktrees, in the real editor."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from support import toy
from support.board import eventually
from support.repos import Repo, numbered

pytestmark = pytest.mark.editor


@pytest.fixture
def repo(board, editor, window):
    """The window's folder, for the time of one test."""
    # The panel would open with the first comment, and stay for later tests.
    editor.configure({"comments.openView": "never"})
    files = {".gitignore": "*.log\n", "cache.py": numbered(40), "old.py": "gone\n"}
    settings = board.callboard_home / "config.toml"
    before = settings.read_text() if settings.exists() else ""
    board.configure(before + toy.CONFIG)
    yield Repo.create(board.project, files)
    board.configure(before)
    board.call("projects/set", cwd=str(board.project))
    board.call("projects/rm", project=str(board.project))
    shutil.rmtree(board.project / ".git")
    Repo(board.project).write(dict.fromkeys(files))


def start_comment(diff, line):
    """The + shows only if the pointer moves after the editor has asked where comments may go."""
    text = re.compile(line.replace(" ", r"\s"))
    side = diff.locator(".editor.modified", has_text=text)
    plus = side.locator(".comment-range-glyph.line-hover")

    def point():
        diff.page.mouse.move(700, 10)
        side.locator(".view-line", has_text=text).hover(position={"x": 5, "y": 5})
        diff.page.wait_for_timeout(200)
        return plus.count() == 1 and plus.bounding_box()

    box = eventually(point, "the + beside the line")
    diff.page.mouse.click(box["x"] + 1, box["y"] + box["height"] / 2)
    return side.locator(".review-widget")


def test_a_projects_goal_is_edited_through_pickers(window, repo):
    window.run("Callboard: Edit Project…")
    window.choose("Change what", "Goal")
    window.reply("One line", "Ship the cache")
    expect(window.choices.first).to_contain_text("Ship the cache")
    window.picker.press("Escape")


def test_a_session_starts_in_a_worktree_on_the_branch_that_was_named(window, board, repo):
    window.run("Callboard: New Session in a Worktree…")
    window.reply("branch", "cache-users")
    window.choose("Start which agent", "Toy")
    expect(window.terminal).to_contain_text("Ask me anything")
    (row,) = board.sessions()
    assert Repo(row["cwd"]).git("branch", "--show-current") == "cache-users"
    expect(window.card(row["id"])).to_contain_text("cache-users")
