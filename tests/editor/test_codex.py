"""The main job, with the real Codex on its default model."""

import shutil

import pytest
from playwright.sync_api import expect

from support import agents
from support.model import DONE
from support.tools import ROOT

pytestmark = [pytest.mark.editor, pytest.mark.agents]


@pytest.fixture
def session(window, board, model):
    """The other tests share this home and this project, so it leaves nothing in them."""
    agent = agents.prepare("codex", board.home, board.project, model)
    yield board.wait(board.start("codex", "--name", "codex", env=agent.env), "idle")["id"]
    board.clear()
    shutil.rmtree(board.home / ".codex", ignore_errors=True)
    for path in board.project.glob("*by-codex.txt"):
        path.unlink()


def test_a_command_an_edit_and_a_question_are_each_answered_from_their_card(window, board, model, session):
    card = window.card(session)

    def answer(prompt: str, choice: str, *shown: str, diff: str = "") -> None:
        board.json("send", session, prompt)
        button = card.locator(f'[data-choice="{choice}"]')
        expect(button).to_be_enabled()
        for text in shown:
            expect(card).to_contain_text(text)
        expect(card).not_to_contain_text("tools.")
        if diff:
            card.get_by_role("button", name="See the change").click()
            expect(window.session.locator(".diff .added")).to_have_text(diff)
        window.page.screenshot(path=ROOT / "test-results" / f"codex-{prompt.split()[1]}.png")
        button.click()
        assert board.finishes(session)["lastWords"] == DONE

    answer("do shell by-codex.txt", "allow", "touch by-codex.txt")
    assert (board.project / "by-codex.txt").exists()
    assert "exec_command" in model.requests[-1].scripted_tools

    answer("do edit edited-by-codex.txt", "allow", "Edit edited-by-codex.txt", diff="+hello")
    assert (board.project / "edited-by-codex.txt").read_text() == "hello\n"

    answer("do ask", "2", "Which database?", "Postgres", "SQLite")
    assert '"answer":"SQLite","question":"Which database?"' in model.last_result()


def test_a_notifications_button_that_promises_a_text_asks_for_it(window, board, model, session):
    board.json("send", session, "do shell refused-by-codex.txt")
    buttons = window.toast("refused-by-codex").locator(".monaco-button")
    # Codex's own labels are too long to be read there.
    expect(buttons).to_have_text(["Allow", "Deny…", "Show"])
    buttons.nth(1).click()
    window.reply("What should change?", "do say take another name")
    model.wait_for("take another name")
    assert not (board.project / "refused-by-codex.txt").exists()
