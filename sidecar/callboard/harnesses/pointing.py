"""Answers a list by its pointer: move one step, check the screen, and confirm only on the chosen item."""

import asyncio

from callboard.core.asks import OpenAsk, dialog_moved
from callboard.core.evidence import AskContent, Confirming
from callboard.harnesses.session_handle import SessionHandle

UP, DOWN = "\x1b[A", "\x1b[B"
# In seconds.
STEP_TIMEOUT = 8
# A list may be drawn a moment before it listens, and may still change after a key.
SETTLE = 0.2


async def pick(session: SessionHandle, ask: OpenAsk, chosen: list[str]) -> None:
    """Raises a Refusal, and types no further key, if the list does anything but follow our keys."""
    shown = _shown(session, ask)
    wanted = {choice.id for choice in shown.choices if choice.id in chosen}
    if len(wanted) != len(chosen):
        raise dialog_moved()
    if not shown.multi_select:
        shown = await _move_to(session, ask, shown, _index(shown, chosen[0]))
    for index, choice in enumerate(shown.choices if shown.multi_select else []):
        if (choice.id in wanted) != (choice.id in shown.ticked):
            shown = await _tick(session, ask, await _move_to(session, ask, shown, index))
    await asyncio.sleep(SETTLE)
    last = _shown(session, ask)
    is_as_wanted = not last.multi_select or set(last.ticked) == wanted
    if (last.identity, last.pointer) != (shown.identity, shown.pointer) or not is_as_wanted:
        raise dialog_moved()
    session.observe(Confirming(key=ask.key, content=last))
    await session.press("\r")


async def _move_to(session: SessionHandle, ask: OpenAsk, shown: AskContent, goal: int) -> AskContent:
    while (at := _index(shown, shown.pointer)) != goal:
        step, before = 1 if goal > at else -1, shown
        shown = await _press(session, ask, before, DOWN if step > 0 else UP)
        scrolled = _scrolled_by(before, shown, step)
        at, goal = at - scrolled, goal - scrolled
        # The pointer may pass over a heading that we took for an item, but never over the goal.
        if not 0 < (_index(shown, shown.pointer) - at) * step <= (goal - at) * step:
            raise dialog_moved()
        if not 0 <= goal < len(shown.choices) or (scrolled and shown.multi_select):
            raise dialog_moved()
    return shown


async def _tick(session: SessionHandle, ask: OpenAsk, before: AskContent) -> AskContent:
    shown = await _press(session, ask, before, " ")
    if shown.identity != before.identity or set(shown.ticked) ^ set(before.ticked) != {before.pointer}:
        raise dialog_moved()
    return shown


async def _press(session: SessionHandle, ask: OpenAsk, before: AskContent, key: str) -> AskContent:
    was = (before.identity, before.pointer, before.ticked)

    def has_changed() -> bool:
        now = session.record.state.look.dialog
        return not now or (now.identity, now.pointer, now.ticked) != was

    await session.press(key)
    session.look()
    if not await session.until(has_changed, STEP_TIMEOUT):
        raise dialog_moved()
    return _shown(session, ask)


def _shown(session: SessionHandle, ask: OpenAsk) -> AskContent:
    dialog = session.look().dialog
    if not (dialog and dialog.pointer and ask.key in session.record.state.asks.open):
        raise dialog_moved()
    if dialog.heading != ask.content.heading:
        raise dialog_moved()
    return dialog


def _index(content: AskContent, choice_id: str) -> int:
    return [choice.id for choice in content.choices].index(choice_id)


def _scrolled_by(before: AskContent, after: AskContent, step: int) -> int:
    """How many items a long list has scrolled. Any other change of its items is a refusal."""
    old, new = ([choice.label for choice in content.choices] for content in (before, after))
    if old == new:
        return 0
    upper, lower = (old, new) if step > 0 else (new, old)
    for count in range(1, len(upper)):
        overlap = upper[count:]
        goes_on = overlap == lower[: len(overlap)] and len(lower) > len(overlap)
        if goes_on and set(upper[:count]).isdisjoint(lower):
            return count * step
    raise dialog_moved()
