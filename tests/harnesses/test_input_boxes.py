"""What counts as a draft in the input boxes of Claude Code and Codex."""

import pytest

from support.board import eventually

pytestmark = pytest.mark.agents


@pytest.mark.parametrize(
    ("harness", "placeholder"), [("claude", "Send a message to try again"), ("codex", "Ask Codex")]
)
def test_a_placeholder_is_no_draft_but_its_first_letter_typed_is(board, model, harness, placeholder):
    session = board.start_agent(harness, model)
    board.json("send", session, "do limit")
    board.ask(session, "limit")
    board.wait_for_text(session, placeholder)
    # The cursor goes back onto the letter, where it is in a placeholder.
    board.json("type", session, f"{placeholder[0]}\x1b[D")
    eventually(lambda: placeholder not in board.text(session), "the draft")
    assert board.refusal("send", session, "do text")["code"] == "draft"
    board.json("type", session, "\x1b[3~")
    board.wait_for_text(session, placeholder)
    assert board.json("send", session, "do say again", "--wait")["reply"] == "again"


def test_claude_tries_again_while_its_placeholder_shows(board, model):
    session = board.start_agent("claude", model)
    board.json("send", session, "do limit")
    board.wait_for_text(session, "Send a message to try again")
    ask, asked = board.ask(session, "limit"), len(model.requests)
    board.answer(ask, "--choice", next(each["id"] for each in ask["choices"] if each["label"] == "Try again"))
    eventually(lambda: len(model.requests) > asked, "another try")


@pytest.mark.parametrize("harness", ["claude", "codex"])
def test_a_prompt_that_scrolls_in_the_box_is_submitted(board, model, harness):
    session = board.start_agent(harness, model)
    prompt = "do say " + " ".join(f"word{number}" for number in range(110))
    for cols, rows in ((80, 24), (120, 16), (50, 16)):
        terminal = board.viewer(session, cols=cols, rows=rows, claim=True)
        board.json("send", session, f"{prompt} {cols}", "--wait")
        assert any(request.prompts[-1:] == [f"{prompt} {cols}"] for request in model.requests)
    terminal.type(f"\x1b[200~{prompt} last\x1b[201~".encode())
    board.wait_for_text(session, "last")
    assert board.refusal("send", session, "do text")["code"] == "draft"
    # At the draft's start, its end is out of view.
    terminal.type(b"\x1b[D" * len(prompt))
    eventually(lambda: "last" not in board.text(session), "the box to scroll")
    assert board.refusal("send", session, "do text")["code"] == "draft"
