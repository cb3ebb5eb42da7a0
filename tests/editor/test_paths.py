"""A path that is clicked in a session's terminal opens that session's file."""

import shutil

import pytest
from playwright.sync_api import expect

from support.repos import Repo, numbered

pytestmark = pytest.mark.editor

MIDDLE_OF = """(rows, text) => {
    const row = [...rows.children].find(each => each.textContent.includes(text));
    const walker = document.createTreeWalker(row, NodeFilter.SHOW_TEXT);
    let offset = row.textContent.indexOf(text) + (text.length >> 1);
    while (offset >= walker.nextNode().length) offset -= walker.currentNode.length;
    const range = new Range();
    range.setStart(walker.currentNode, offset);
    range.setEnd(walker.currentNode, offset + 1);
    const {x, y, width, height} = range.getBoundingClientRect();
    return [x + width / 2, y + height / 2];
}"""


def click(window, text):
    """With Ctrl, once the terminal has made a link of it."""
    tooltip = window.page.get_by_text("(ctrl + click)")
    expect(tooltip).to_be_hidden()
    window.tab("printer").click()
    expect(window.terminal).to_contain_text(text)
    x, y = window.terminal.evaluate(MIDDLE_OF, text)
    window.page.mouse.move(x, y)
    expect(tooltip).to_be_visible()
    window.keyboard.down("Control")
    window.page.mouse.click(x, y)
    window.keyboard.up("Control")
    window.page.mouse.move(800, 600)


def start_printer(window, board, folder, text, *flags):
    script = 'printf %s "$0"; exec cat'
    session = board.start("--name", "printer", "--cwd", folder, *flags, "--", "sh", "-c", script, text)
    window.open_tab(session)


def position(window):
    return window.page.locator('[id="status.editor.selection"]')


def test_a_worktrees_path_opens_its_own_file_and_never_the_main_checkouts(window, board):
    names = ("paths/a.py", "paths/gone.py", "paths/in/my notes.txt")
    main = Repo.create(window.folder, dict.fromkeys(names, "of the main checkout\n"))
    main.git("worktree", "add", "--quiet", worktree := board.root / "printing")
    Repo(worktree).write(
        {names[0]: numbered(30, l12="of the worktree"), names[1]: None, names[2]: "its notes"}
    )
    link = f"\x1b]8;;file://{worktree}/paths/in/my%20notes.txt\x1b\\my notes.txt\x1b]8;;\x1b\\"
    start_printer(window, board, worktree, f"paths/a.py:12:3: error\nUpdate(paths/gone.py)\nWrote {link}\n")
    try:
        click(window, "paths/gone.py")
        expect(window.toast("There is no paths/gone.py")).to_contain_text("is another file")
        expect(window.tabs).to_have_count(1)
        click(window, "paths/a.py")
        expect(window.text).to_contain_text("of the worktree")
        expect(position(window)).to_have_text("Ln 12, Col 3")
        click(window, "notes.txt")
        expect(window.text).to_have_text("its notes")
    finally:
        shutil.rmtree(window.folder / ".git")


def test_a_hosts_path_opens_the_hosts_file_and_no_file_while_the_host_is_lost(window, board, box):
    (window.folder / "twin.py").write_text("of this machine")
    (box.board.project / "twin.py").write_text(numbered(9, l4="of the host"))
    board.json("hosts", "add", "box")
    start_printer(window, board, box.board.project, "twin.py:4\n", "--host", "box")
    click(window, "twin.py")
    expect(window.text).to_contain_text("of the host")
    expect(position(window)).to_have_text("Ln 4, Col 1")
    window.close_tab("twin.py")

    box.cut()
    expect(window.tab("Disconnected")).to_be_visible()
    click(window, "twin.py")
    # The terminal may still have the link from before, and then it is the opening that is refused.
    expect(window.toast("The link to box is down")).to_be_visible()
    expect(window.tabs).to_have_count(1)
    window.run("Callboard: Detach")
    window.choose("which session", "printer")
