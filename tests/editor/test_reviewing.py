"""What is written or selected in a review is kept, and means the right file."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from editor.test_projects import repo, start_comment  # noqa: F401
from support.board import eventually
from support.repos import Repo, ScriptedAgent, numbered

pytestmark = pytest.mark.editor

# A window can open terminals once it has restored its editors, or after two seconds.
# This takes the two seconds away, so that our tabs always come too early.
WAIT_LONGER_FOR_EDITORS = """if (window === top && sessionStorage.waitLonger) {
    delete sessionStorage.waitLonger;
    const later = setTimeout;
    window.setTimeout = (act, ms, ...more) => later(act, ms === 2000 && !restored() ? 30000 : ms, ...more);
    const restored = () => performance.getEntriesByName("code/didStartWorkbench").length > 0;
}"""


class Agent:
    def __init__(self, board, name, **params):
        row = board.call("start", harness="toy", name=name, cwd=str(board.project), env=board.env, **params)
        self.board, self.id, self.tree = board, row["session"]["id"], Repo(row["session"]["cwd"])
        board.wait(self.id, "idle")

    def change(self, files):
        self.tree.write(files)
        self.board.call("send", session=self.id, text="go", wait=True)

    def hears(self, words):
        """Returns the prompt that has them."""
        log = Path(self.tree.path, "acts.log")
        eventually(lambda: log.exists() and words in log.read_text(), f"a prompt with {words!r}")
        self.board.wait(self.id, "idle")
        return log.read_text().split("prompt ")[-1]


@pytest.fixture
def agent(board, window, repo):  # noqa: F811
    """It has a worktree, and its changes are shown."""
    agent = Agent(board, "cache", worktree="")
    agent.change({"cache.py": numbered(40, l3="cache = {}"), "new.py": "import cache\n"})
    window.use_menu(agent.id, "Show Changes")
    return agent


def diff(window):
    return window.page.locator(".multiDiffEditor")


def type_comment(window, line, words):
    form = start_comment(diff(window), line)
    form.locator(".monaco-editor").first.click()
    window.keyboard.type(words)
    return form


def add_comment(window, line, words):
    type_comment(window, line, words).get_by_role("button", name="Add Comment").click()
    expect(comment(window, words)).to_be_visible()


def comment(window, words):
    return window.page.locator(".review-comment", has_text=re.compile(words.replace(" ", r"\s")))


def send_button(window):
    return window.page.locator(".statusbar-item", has_text=re.compile(r"Send \d+ comment"))


def test_a_diff_and_all_that_was_written_in_it_come_back_after_a_reload(window, board, agent):
    add_comment(window, "cache = {}", "Bound it")
    comment(window, "Bound it").hover()
    comment(window, "Bound it").get_by_role("button", name="Edit Comment").click()
    expect(comment(window, "Bound it").locator(".monaco-editor.focused")).to_be_visible()
    window.keyboard.type(" to 100")
    type_comment(window, "import cache", "Half a thou")
    window.reload()

    expect(diff(window)).to_contain_text(re.compile(r"cache\s=\s\{\}"))
    expect(comment(window, "Half a thou")).to_be_visible()
    comment(window, "Bound it to 100").get_by_role("button", name="Save").click()
    # The tab knows what it showed, so later work is not marked with it.
    agent.tree.write({"late.py": "x\n"})
    window.page.get_by_role("button", name="Send Comments to the Agent").click()
    assert "cache.py:3\n> cache = {}\nBound it to 100\n\nnew.py\nHalf a thou" in agent.hears("Half a thou")
    board.row(agent.id, lambda row: row["place"]["unreviewed"] == {"files": 1, "added": 1, "removed": 0})


def test_comments_are_found_again_after_the_agent_has_changed_their_files(window, agent):
    add_comment(window, "cache = {}", "Bound it")
    add_comment(window, "import cache", "Unused")
    agent.change({"cache.py": "import os\n" + numbered(40, l3="cache = {}"), "new.py": "import lru\n"})
    window.use_menu(agent.id, "Show Changes")
    expect(diff(window)).to_contain_text(re.compile(r"import\slru"))
    expect(comment(window, "Bound it")).to_be_visible()
    expect(comment(window, "Unused")).to_contain_text("on line 1 of an earlier version: import cache")

    agent.change({"new.py": None})
    window.use_menu(agent.id, "Show Changes")
    expect(window.tab("Changes: cache")).to_have_count(1)
    expect(comment(window, "Unused")).to_be_visible()
    send_button(window).click()
    assert "cache.py:4\n> cache = {}\nBound it\n\nnew.py:1\n> import cache\nUnused" in agent.hears("Unused")


def test_what_was_typed_outlives_its_tab_and_its_version_unless_it_was_thrown_away(window, agent):
    type_comment(window, "import cache", "Never mind").locator(".head .action-label").last.click()
    window.dialog.get_by_role("button", name="Discard").click()
    type_comment(window, "cache = {}", "Half a thou")
    window.close_tab("Changes")
    agent.change({"cache.py": numbered(40, l30="cache = {}"), "new.py": "import lru\n"})
    window.use_menu(agent.id, "Show Changes")
    expect(comment(window, "Half a thou")).to_be_visible()
    send_button(window).click()
    assert agent.hears("Half a thou").endswith("follows.\n\ncache.py\nHalf a thou\n")


def test_comments_for_a_session_that_is_gone_are_copied_or_sent_to_another(window, board, agent):
    add_comment(window, "cache = {}", "Bound it")
    board.clear()
    other = Agent(board, "other")
    send_button(window).click()
    window.toast('no longer has "cache"').get_by_role("button", name="Copy").click()
    copied = f"{agent.tree.path}/cache.py:3\n> cache = {{}}\nBound it"
    eventually(lambda: window.page.evaluate("navigator.clipboard.readText()") == copied, "the clipboard")

    send_button(window).click()
    window.toast('no longer has "cache"').get_by_role("button", name="Send to…").click()
    window.choose("which agent", "other")
    assert f"From {agent.tree.path}/cache.py, line 3 (" in other.hears("cache = {}\n```\nBound it")
    expect(send_button(window)).to_be_hidden()
    Path(other.tree.path, "acts.log").unlink()


def test_a_selection_in_a_diff_names_its_checkout_and_version_and_leads_to_the_file(window, board, agent):
    def select(side, text):
        line = diff(window).locator(f".editor.{side} .view-line", has_text=re.compile(text)).first
        line.click(position={"x": 3, "y": 5}, click_count=3)

    def sent(words):
        window.run("Callboard: Send Selection to Agent…")
        window.choose("which agent", "cache")
        window.reply("What should the agent do", words)
        return agent.hears(words)

    select("original", "^3$")
    assert 'From cache.py, line 3 (as it was before the changes by "cache", not as it is on disk):' in sent(
        "Old"
    )
    select("modified", r"cache\s=")
    assert "From cache.py, line 3:\n" in sent("New")

    agent.tree.write({"cache.py": "import os\n" + numbered(40, l3="cache = {}")})
    select("modified", r"import\scache")
    agent.tree.write({"new.py": None})
    window.page.get_by_role("button", name="Open the File on Disk").click()
    expect(window.toast('new.py is no longer in the folder of "cache"')).to_be_visible()
    select("modified", r"cache\s=")
    window.page.get_by_role("button", name="Open the File on Disk").click()
    expect(window.text.filter(has_text=re.compile(r"import\sos"))).to_be_visible()


def test_settings_of_several_lines_are_edited_as_files_and_a_refused_text_stays(window, board, repo):  # noqa: F811
    def saved():
        return board.call("projects/show", cwd=str(repo.path))["project"]

    def append(setting, text):
        window.choose("Change what", setting)
        expect(window.tab(setting)).to_be_visible()
        window.text.click()
        window.keyboard.press("Control+End")
        window.keyboard.insert_text(text)
        window.run("File: Save")

    board.call("projects/set", cwd=str(repo.path), setup="npm ci\nmake")
    window.run("Callboard: Edit Project…")
    window.choose("Change what", "Tracker")
    window.reply("Empty for none", "jira")
    window.picker.wait_until_it_asks("is no tracker")
    expect(window.page.locator(".quick-input-box input")).to_have_value("jira")
    window.picker.press("Escape")
    append("Set-Up Command", "make test")
    eventually(lambda: saved()["setup"] == "npm ci\nmake\nmake test", "the command")

    window.run("Callboard: Edit Project…")
    append("Files to Copy", "a,b.key\n../out")
    expect(window.toast("is not a path from the top")).to_be_visible()
    window.text.click()
    window.keyboard.press("Control+End")
    window.keyboard.press("Shift+Home")
    window.keyboard.insert_text(".env")
    window.run("File: Save")
    eventually(lambda: saved()["copy"] == ["a,b.key", ".env"], "the globs")


@pytest.mark.parametrize("is_early", [True, False])
def test_a_terminal_and_a_comment_both_come_back_into_one_group(window, board, repo, is_early):  # noqa: F811
    agent = Agent(board, "cache", worktree="")
    # The editor keeps the lines of earlier diffs in the page, so this one is like no other.
    line = f"is_early = {is_early}"
    agent.change({"new.py": f"{line}\n"})
    window.open_tab(agent.id)
    expect(window.terminal).to_contain_text(re.compile(r"\S"))
    window.use_menu(agent.id, "Show Changes")
    add_comment(window, line, "Bound it")
    before = window.layout()
    if is_early:
        window.page.add_init_script(WAIT_LONGER_FOR_EDITORS)
        window.page.evaluate("sessionStorage.waitLonger = true")
    window.reload()
    window.expect_layout(*before)
    expect(comment(window, "Bound it")).to_be_in_viewport(ratio=0.9)
    window.tabs.first.click()
    expect(window.terminal).to_contain_text(re.compile(r"\S"))

    board.clear()
    send_button(window).click()
    window.toast("no longer has").get_by_role("button", name="Discard").click()
    expect(send_button(window)).to_be_hidden()


def test_the_session_of_the_diff_in_front_is_the_one_beside_it(window, board, agent):
    expect(window.tab("Changes: cache")).to_be_visible()
    other = board.extra("other")
    window.open_tab(other.id)
    expect(window.tab("other")).to_be_visible()
    title = window.session.get_by_role("heading", level=1)
    expect(title).to_have_text("other")
    window.tab("Changes: cache").click()
    expect(title).to_have_text("cache")


def test_a_hosts_changes_are_reviewed_and_lead_to_the_hosts_file(window, board, box):
    far = Repo.create(box.board.project, {"far.py": "old\n"})
    worker = ScriptedAgent(box.board, far.path, name="far")
    with worker.turn():
        far.write({"far.py": "reviewed\n"})
    far.write({"far.py": "newer\n"})
    board.json("hosts", "add", "box")
    window.inspect(f"box:{worker.id}")
    window.session.get_by_role("button", name="Review 1 File").click()
    expect(diff(window)).to_contain_text("reviewed")
    diff(window).locator(".editor.modified .view-line", has_text="reviewed").click()
    window.page.get_by_role("button", name="Open the File on Disk").click()
    expect(window.text.filter(has_text="newer")).to_be_visible()


def test_a_cards_chip_shows_every_file_that_was_changed_added_or_deleted(window, board, repo):  # noqa: F811
    agent = Agent(board, "cache", worktree="")
    agent.change({"cache.py": numbered(40, l3="cache = {}"), "old.py": None, "new.py": "import cache\n"})
    window.card(agent.id).get_by_role("button", name="+2 −2").click()
    for name in ("cache.py", "new.py", "old.py"):
        expect(diff(window)).to_contain_text(name)


def test_comments_go_back_as_one_prompt_and_mark_only_what_was_shown_as_reviewed(window, board, agent):
    add_comment(window, "cache = {}", "Bound its size.")
    add_comment(window, "import cache", "Unused?")
    agent.tree.write({"late.py": "x\n"})
    window.page.locator(".statusbar-item", has_text="Send 2 comments").click()
    prompt = agent.hears("Unused?")
    assert "cache.py:3\n> cache = {}\nBound its size.\n\nnew.py:1\n> import cache\nUnused?" in prompt
    board.row(agent.id, lambda row: row["place"]["unreviewed"] == {"files": 1, "added": 1, "removed": 0})
    expect(window.page.locator(".review-comment")).to_have_count(0)


def test_only_new_changes_are_shown_for_review_until_they_are_marked(window, board, repo):  # noqa: F811
    agent = Agent(board, "cache", worktree="")
    agent.change({"early.py": "x\n"})
    board.call("reviewed", session=agent.id)
    agent.change({"late.py": "x\n"})
    window.use_menu(agent.id, "Review New Changes")
    expect(window.tab("To review")).to_contain_text("1 file")
    window.page.get_by_role("button", name="Mark as Reviewed").click()
    board.row(agent.id, lambda row: not row["place"]["unreviewed"])
