"""What a prompt's stage and the screen say together."""

import pytest

from callboard.core import evidence as ev
from callboard.core.asks import Asks
from callboard.core.prompts import QueuedPrompt
from callboard.core.session_state import SessionState


def showing(draft, title="idle"):
    state = SessionState(asks=Asks(key_prefix="k"))
    state.observe(ev.Looked(title=title, draft=draft), 1000)
    return state


def submitted():
    prompt = QueuedPrompt(text="Fix it")
    prompt.advance("pasted", showing(""))
    prompt.advance("submitted", showing("[Pasted text]"))
    return prompt


def test_a_submitted_prompt_is_taken_only_once_a_turn_begins():
    assert not submitted().is_taken(showing(""))
    assert submitted().is_taken(showing("", "working"))


@pytest.mark.parametrize(("draft", "stage"), [("[Pasted text]", "typed"), ("", "queued"), ("Mine", "queued")])
def test_a_prompt_that_is_sent_again_is_pasted_only_if_the_box_lacks_it(draft, stage):
    prompt = submitted()
    prompt.set_aside("No turn began.")
    prompt.send_again(showing(draft))
    assert (prompt.stage, prompt.unsent) == (stage, "")


def test_a_submitted_prompt_does_not_go_to_the_next_run_by_itself():
    assert "Check whether it arrived" in submitted().for_next_run(takes_prompts=True).unsent
    assert not QueuedPrompt(text="Fix it").for_next_run(takes_prompts=True).unsent
