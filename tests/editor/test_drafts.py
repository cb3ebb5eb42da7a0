"""What was typed in a box is there when it opens again, until it has been used."""

import pytest
from playwright.sync_api import expect

from support import toy

pytestmark = pytest.mark.editor


def box(window):
    return window.page.locator(".quick-input-box input")


def ask_for_a_prompt(window):
    window.run("Callboard: New Session with Prompt…")
    window.picker.wait_until_it_asks("What should the agent do")


def test_a_prompt_outlasts_a_reload_and_a_refusal_and_keeps_its_lines(editor, window, board):
    editor.configure({"callboard.defaultHarness": "nonesuch"})
    ask_for_a_prompt(window)
    window.page.evaluate("navigator.clipboard.writeText('echo one$((0+1))\\r\\necho two$((1+1))\\n')")
    box(window).press("Control+V")
    kept = "echo one$((0+1))\u2063⏎echo two$((1+1))"
    expect(box(window)).to_have_value(kept)
    window.reload()
    ask_for_a_prompt(window)
    expect(box(window)).to_have_value(kept)
    window.picker.press("Enter")
    expect(window.toast("nonesuch")).to_be_visible()

    editor.configure({"callboard.defaultHarness": "shell"})
    ask_for_a_prompt(window)
    window.picker.press("Enter")
    expect(window.terminal).to_contain_text("two2")
    expect(window.terminal).not_to_contain_text("one1 echo")
    ask_for_a_prompt(window)
    expect(box(window)).to_have_value("")
    window.picker.press("Escape")


def test_a_request_is_kept_while_its_delivery_is_unconfirmed(window, board):
    board.configure(toy.CONFIG)
    board.wait(board.start("toy", "--name", "stuck", "--", "--deaf", "600"), "idle")
    (window.folder / "sent.txt").write_text("text")
    window.open_file("sent.txt")

    def ask():
        window.run("Callboard: Send File to Agent…")
        window.choose("to which agent", "stuck")
        window.picker.wait_until_it_asks("What should the agent do with the file")

    ask()
    window.reply("with the file", "Explain it")
    expect(window.toast("gave no sign")).to_be_visible()
    ask()
    expect(box(window)).to_have_value("Explain it")
    window.picker.fill("")
    window.picker.press("Escape")
    board.configure("")


def test_a_name_and_a_search_are_there_when_their_boxes_open_again(window, board):
    board.extra("first")
    board.extra("second")

    def rename(title):
        window.run("Callboard: Rename Session…")
        window.choose("which session", title)
        window.picker.wait_until_it_asks("A new name")

    rename("first")
    window.reply("A new name", "second")
    expect(window.toasts).to_have_count(1)
    rename("first")
    expect(box(window)).to_have_value("second")

    window.run("Callboard: Search Sessions and Conversations…")
    window.picker.wait_until_it_asks("Search sessions")
    window.picker.fill("no such words")
    expect(window.choices).to_contain_text("Nothing found.")
    window.run("Callboard: Search Sessions and Conversations…")
    window.picker.wait_until_it_asks("Search sessions")
    expect(box(window)).to_have_value("no such words")
    window.picker.fill("")
    window.picker.press("Escape")
