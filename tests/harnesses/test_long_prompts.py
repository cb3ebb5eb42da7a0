"""Prompts of one line that wrap or scroll in the input box, and the placeholders that follow them."""

import pytest

pytestmark = pytest.mark.agents


@pytest.mark.parametrize(("cols", "rows"), [(120, 16), (50, 16)])
@pytest.mark.parametrize("harness", ["gemini", "opencode"])
def test_a_long_line_is_submitted_whole(board, model, harness, cols, rows):
    session = board.start_agent(harness, model, "--cols", cols, "--rows", rows)
    for length in (400, 490, 900):
        words = " ".join(f"w{length}x{number}" for number in range(200))[:length] + "end"
        done = board.run("send", session, f"do say {words}", "--wait", "--timeout", 20)
        assert (done.returncode, done.stdout.strip()) == (0, words), done.stderr + board.text(session)
