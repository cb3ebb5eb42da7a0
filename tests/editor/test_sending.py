"""A selection, a file, its problems and a saved prompt reach an agent."""

import re

import pytest
from playwright.sync_api import expect

pytestmark = [pytest.mark.editor, pytest.mark.agents]

SELECTION = 'From broken.json, line 2:\n```json\n  "quokka" 1\n```'


@pytest.fixture
def broken(window):
    """A file with an error in its second line is open, and the cursor is on that line."""
    (window.folder / "broken.json").write_text('{\n  "quokka" 1\n}\n')
    window.open_file("broken.json")
    window.text.get_by_text("quokka").click()


def choose_claude(window):
    expect(window.choices).to_have_text([re.compile("✳"), re.compile("New Session")])
    window.reply("to which agent")


def test_a_selection_starts_the_first_agent_that_is_installed(window, board, model, broken):
    window.keyboard.press("Control+l")
    window.run("Callboard: New Session with Selection…")
    window.reply("with the selection", "Explain it.")
    model.wait_for(f"Explain it.\n\n{SELECTION}")
    assert [(row["harness"], row["cwd"]) for row in board.sessions()] == [("claude", str(window.folder))]


@pytest.mark.usefixtures("shared_claude")
class TestToARunningAgent:
    def test_a_selection_is_sent_by_a_key_and_no_shell_is_offered(self, window, board, model, broken):
        shell = board.extra("shell", harness="shell", args=[]).id
        expect(window.card(shell)).to_be_visible()
        for key in ("Control+l", "Control+k", "Shift+A"):
            window.keyboard.press(key)
        choose_claude(window)
        window.reply("with the selection", "Again.")
        model.wait_for(f"Again.\n\n{SELECTION}")

    def test_an_empty_selection_is_refused(self, window, broken):
        window.run("Callboard: Send Selection to Agent…")
        expect(window.toast("Select some text")).to_be_visible()

    def test_a_files_problems_are_sent_from_its_menu(self, window, model, broken):
        expect(window.page.locator(".squiggly-error")).to_be_visible()
        window.text.get_by_text("quokka").click(button="right")
        window.page.get_by_role("menuitem", name="Callboard").hover()
        window.page.get_by_role("menuitem", name="Send Problems to Agent…").hover()
        window.keyboard.press("Enter")
        choose_claude(window)
        window.reply("with the problems")
        model.wait_for("Fix these problems.\n\nProblems in broken.json:\n- 2:12 error: Colon expected")
        # Where the menu left the pointer, a tooltip of the palette would cover its row.
        window.take_hands_off()

    def test_a_saved_file_is_sent_by_its_name_from_the_explorer(self, window, model, broken):
        window.take_hands_off()
        window.run("File: Reveal Active File in Explorer View")
        window.page.get_by_role("treeitem", name="broken.json").click(button="right")
        window.page.get_by_role("menuitem", name="Send File to Agent…").hover()
        window.keyboard.press("Enter")
        choose_claude(window)
        window.reply("with the file", "Read it.")
        model.wait_for("Read it.\n\nSee `broken.json`.")

    def test_an_unsaved_file_is_sent_as_its_text(self, window, model, broken):
        window.keyboard.press("Control+l")
        window.keyboard.type("7")
        window.run("Callboard: Send File to Agent…")
        choose_claude(window)
        window.reply("with the file", "As it is now.")
        assert "{\n7}" in model.wait_for("As it is now.").text
        window.run("File: Revert File")

    def test_a_saved_prompt_is_sent_as_it_is_written(self, editor, window, model):
        editor.configure({"callboard.savedPrompts": {"Review": "Review this, $(please)."}})
        window.run("Callboard: Send Saved Prompt…")
        window.choose("Send which prompt", "Review")
        choose_claude(window)
        model.wait_for("Review this, $(please).")
