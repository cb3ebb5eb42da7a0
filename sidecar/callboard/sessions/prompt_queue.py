"""The prompts that wait for an agent's turn to end. They are stored, and go in order."""

import asyncio
import time
from typing import Any

from callboard.core import evidence as ev
from callboard.core.model import Delivery
from callboard.core.record import Queued
from callboard.core.text import one_line
from callboard.errors import Refusal
from callboard.sessions.prompts import obstacle, submit
from callboard.sessions.session import LiveSession
from callboard.sessions.tasks import in_background


def enqueue(session: LiveSession, prompt: Queued, *, first: bool = False) -> None:
    prompt.guest = prompt.guest or session.record.guest
    session.record.queue.insert(0 if first else len(session.record.queue), prompt)
    session.changed()


def withdraw(session: LiveSession, unwanted: list[Queued]) -> None:
    gone = set(map(id, unwanted))
    session.record.queue[:] = [prompt for prompt in session.record.queue if id(prompt) not in gone]
    for waiting in (session.receipts[each] for each in gone & session.receipts.keys()):
        waiting.set_exception(Refusal("withdrawn", "The prompt was taken out of the queue."))
    if session.tracker.awaits_prompt and not session.record.queue:
        session.observe(ev.FirstPrompt(pending=False))
    session.changed()


async def receipt(session: LiveSession, prompt: Queued) -> tuple[Delivery, int]:
    """How a queued prompt fared, once its time has come. A caller that leaves takes it back."""
    future = session.receipts[id(prompt)] = asyncio.Future[tuple[Delivery, int]]()
    ending = asyncio.ensure_future(session.until(lambda: session.tracker.exited, None))
    try:
        either: list[asyncio.Future[Any]] = [future, ending]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if not future.done():
            session.require_running()
        return future.result()
    finally:
        ending.cancel()
        del session.receipts[id(prompt)]
        if not session.tracker.exited:
            withdraw(session, [prompt])


def send_queued(session: LiveSession) -> None:
    """Called at every change of a session."""
    tracker, queue = session.tracker, session.record.queue
    if tracker.in_turn and (overtaken := [prompt for prompt in queue if prompt.after_limit]):
        # Someone has continued it already.
        withdraw(session, overtaken)
    if queue and not tracker.exited and (session.sender is None or session.sender.done()):
        session.sender = in_background(_send_all(session))


async def _send_all(session: LiveSession) -> None:
    tracker, queue = session.tracker, session.record.queue

    def is_due() -> bool:
        # After a failure the person decides how it goes on.
        return bool(queue) and queue[0].not_before <= time.time() and tracker.state != "blocked"

    while queue and not tracker.exited:
        if not is_due() or obstacle(session):
            # The wall clock runs on while a laptop sleeps, and timers don't.
            delay = queue[0].not_before - time.time()
            await session.until(
                lambda: not queue or tracker.exited or (is_due() and not obstacle(session)),
                min(delay, 60) if delay > 0 else None,
            )
            continue
        await _send_next(session)


async def _send_next(session: LiveSession) -> None:
    # It leaves the stored queue first: a crash may lose a prompt, but never repeats one.
    prompt = session.record.queue.pop(0)
    was_awaited = id(prompt) in session.receipts
    session.publish()
    try:
        outcome = await submit(session, prompt.text, prompt.guest)
    except Refusal as refusal:
        if was_awaited and id(prompt) not in session.receipts:
            # Its caller has left meanwhile, and takes it back.
            return
        if refusal.code not in ("bad_text", "agent_left"):
            prompt.not_before = time.time() + 0.5
            enqueue(session, prompt, first=True)
            return
        unsent = [prompt]
        if refusal.code == "agent_left":
            unsent += [each for each in session.record.queue if each.guest == prompt.guest]
        texts = one_line(" · ".join(each.text for each in unsent), 1000)
        session.warn("prompt", f"{refusal} This was not sent: {texts}")
        withdraw(session, unsent)
        return
    session.observe(ev.FirstPrompt(pending=False))
    doubtful = outcome[0] == "unconfirmed" and session.tracker.has_rules
    session.warn(
        "prompt", f"It may not have taken the prompt: {one_line(prompt.text, 200)}" if doubtful else None
    )
    if waiting := session.receipts.get(id(prompt)):
        waiting.set_result(outcome)
