"""From a worktree to a review and a recap, in the real editor."""

import re
import shutil
from pathlib import Path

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


def test_a_worktrees_changes_are_reviewed_and_comments_go_back_as_one_prompt(window, board, repo):
    page = window.page
    window.run("Callboard: Edit Project…")
    window.choose("Change what", "Goal")
    window.reply("One line", "Ship the cache")
    expect(window.choices.first).to_contain_text("Ship the cache")
    window.picker.press("Escape")

    window.run("Callboard: New Session in a Worktree…")
    window.reply("branch", "cache-users")
    window.choose("Start which agent", "Toy")
    (row,) = eventually(board.sessions)
    session, tree = row["id"], Repo(row["cwd"])
    expect(window.terminal).to_contain_text("Ask me anything")
    tree.write({"cache.py": numbered(40, l3="cache = {}"), "old.py": None, "new.py": "import cache\n"})
    board.call("send", session=session, text="go", wait=True)
    expect(window.card(session)).to_contain_text("cache-users")

    window.card(session).get_by_role("button", name="+2 −2").click()
    diff = page.locator(".multiDiffEditor")
    for name in ("cache.py", "new.py", "old.py"):
        expect(diff).to_contain_text(name)
    for line, words in (("cache = {}", "Bound its size."), ("import cache", "Unused?")):
        form = start_comment(diff, line)
        form.locator(".monaco-editor").first.click()
        window.keyboard.type(words)
        form.get_by_role("button", name="Add Comment").click()
        expect(page.locator(".review-comment", has_text=words)).to_be_visible()
    # Work that came while the diff was open is not marked with it.
    tree.write({"late.py": "x\n"})
    page.locator(".statusbar-item", has_text="Send 2 comments").click()
    board.row(session, lambda row: row["turn"] == 2 and row["state"] == "idle")
    prompt = Path(tree.path, "acts.log").read_text().split("prompt ")[2]
    assert "cache.py:3\n> cache = {}\nBound its size.\n\nnew.py:1\n> import cache\nUnused?" in prompt
    board.row(session, lambda row: row["place"]["unreviewed"] == {"files": 1, "added": 1, "removed": 0})
    expect(page.locator(".review-comment")).to_have_count(0)

    window.use_menu(session, "Review New Changes")
    expect(window.tab("To review")).to_contain_text("1 file")
    page.get_by_role("button", name="Mark as Reviewed").click()
    board.row(session, lambda row: not row["place"]["unreviewed"])

    window.run("Callboard: Recap")
    recap = window.webview("recap")
    expect(recap.get_by_role("row", name=re.compile("cache-users"))).to_contain_text("+3 −2")
    recap.get_by_role("button", name="7 days").click()
    expect(recap.get_by_role("button", name="7 days")).to_have_attribute("aria-pressed", "true")
    expect(recap.locator("aside")).to_contain_text("More turns finished")

    board.call("stop", session=session)
    window.run("Callboard: Remove Worktree…")
    window.choose("Remove which worktree", "cache-users")
    expect(window.dialog).to_contain_text("uncommitted changes to cache.py")
    # What comes while the dialog is open is asked about again.
    tree.write({"results.log": "only here\n"})
    window.dialog.get_by_role("button", name="Remove", exact=True).click()
    expect(window.dialog).to_contain_text(re.compile("has changed since.*the ignored .*results.log", re.S))
    assert tree.path.exists()
    window.dialog.get_by_role("button", name="Remove", exact=True).click()
    eventually(lambda: not tree.path.exists(), "the worktree to go")
