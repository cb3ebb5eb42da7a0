"""What a session's stored prompts amount to: which will go, which won't, and whether one was taken."""

from itertools import takewhile

from callboard.core.record import Queued, Record
from callboard.core.text import squeezed
from callboard.core.tracker import Tracker


def pending(record: Record) -> list[Queued]:
    """Those that will go by themselves. One that could not be sent holds back those behind it."""
    going = takewhile(lambda prompt: not prompt.unsent, record.queue)
    return [each for each in going if not (each.stage == "entered" and record.tracker.turn > each.turn)]


def queued(record: Record) -> list[Queued]:
    """As people count them: a prompt that is simply being sent is not among them."""
    return [prompt for prompt in pending(record) if not prompt.direct]


def unsent(record: Record) -> list[Queued]:
    first = next((index for index, prompt in enumerate(record.queue) if prompt.unsent), len(record.queue))
    return record.queue[first:]


def is_in_box(prompt: Queued, tracker: Tracker) -> bool:
    """A harness may show a paste as a label, so the text can't always be compared."""
    draft = squeezed(tracker.look.draft or "")
    if prompt.stage == "queued" or not draft:
        return False
    return draft in (prompt.echo, squeezed(prompt.text)) or (prompt.stage == "typed" and not prompt.touched)


def is_taken(prompt: Queued, tracker: Tracker) -> bool:
    if prompt.stage == "queued" or is_in_box(prompt, tracker):
        return False
    if prompt.stage == "typed" or (prompt.unsent and prompt.touched):
        # Someone else may have submitted it, or something else.
        return tracker.turn == prompt.turn + 1 and _is_request(prompt, tracker)
    # A command may start no turn, and a dialog may show before the screen was seen at work.
    needs_no_turn = is_command(prompt) or (tracker.look.dialog is not None and not prompt.unsent)
    return tracker.turn > prompt.turn or (bool(prompt.echo) and needs_no_turn)


def is_on_record(prompt: Queued, tracker: Tracker) -> bool:
    """Whether the harness says that it got the prompt, though no turn was seen."""
    return prompt.stage == "entered" and not prompt.repeats and _is_request(prompt, tracker)


def is_command(prompt: Queued) -> bool:
    return prompt.text.startswith(("/", "!"))


def _is_request(prompt: Queued, tracker: Tracker) -> bool:
    return squeezed(prompt.text) in squeezed(tracker.facts.request)
