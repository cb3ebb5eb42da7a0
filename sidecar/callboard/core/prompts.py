"""What a session's stored prompts amount to: which will go, which won't, and whether one was taken."""

from itertools import takewhile

from callboard.core.record import Queued, Record
from callboard.core.session_state import SessionState
from callboard.core.text import squeezed

# So many of its last letters tell a prompt from other text.
_ENDING = 30


def pending(record: Record) -> list[Queued]:
    """Those that will go by themselves. One that could not be sent holds back those behind it."""
    going = takewhile(lambda prompt: not prompt.unsent, record.queue)
    return [each for each in going if not (each.stage == "entered" and record.state.turn > each.turn)]


def queued(record: Record) -> list[Queued]:
    """As people count them: a prompt that is simply being sent is not among them."""
    return [prompt for prompt in pending(record) if not prompt.direct]


def unsent(record: Record) -> list[Queued]:
    first = next((index for index, prompt in enumerate(record.queue) if prompt.unsent), len(record.queue))
    return record.queue[first:]


def is_in_box(prompt: Queued, state: SessionState) -> bool:
    """A harness may show a paste as a label, so the text can't always be compared."""
    draft = squeezed(state.look.draft or "")
    is_as_pasted = prompt.stage == "typed" and not prompt.touched
    if is_as_pasted and state.look.draft is None and not state.look.dialog:
        # A rule may not know the input box once that has several lines.
        ending = _letters(prompt.text)[-_ENDING:]
        return "\n" in prompt.text and ending in _letters(state.look.last_lines)
    return (
        prompt.stage != "queued"
        and bool(draft)
        and (is_as_pasted or draft in (prompt.echo, squeezed(prompt.text)))
    )


def is_taken(prompt: Queued, state: SessionState) -> bool:
    if prompt.stage == "queued" or is_in_box(prompt, state):
        return False
    if prompt.stage == "typed" or (prompt.unsent and prompt.touched):
        # Someone else may have submitted it, or something else.
        return state.turn == prompt.turn + 1 and _is_request(prompt, state)
    # A command may start no turn, and a dialog may show before the screen was seen at work.
    needs_no_turn = is_command(prompt) or (state.look.dialog is not None and not prompt.unsent)
    return state.turn > prompt.turn or (bool(prompt.echo) and needs_no_turn)


def is_on_record(prompt: Queued, state: SessionState) -> bool:
    """Whether the harness says that it got the prompt, though no turn was seen."""
    return prompt.stage == "entered" and not prompt.repeats and _is_request(prompt, state)


def is_command(prompt: Queued) -> bool:
    return prompt.text.startswith(("/", "!"))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _is_request(prompt: Queued, state: SessionState) -> bool:
    return squeezed(prompt.text) in squeezed(state.facts.request)
