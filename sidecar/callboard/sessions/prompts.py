"""Giving an agent a prompt: never over a dialog or a draft, once, and confirmed by the turn that follows."""

import asyncio
import time
from typing import Any

from callboard.core import evidence as ev
from callboard.core.model import Delivery
from callboard.core.record import Queued
from callboard.core.text import one_line
from callboard.errors import Refusal
from callboard.sessions.lookout import BRACKETED_PASTE
from callboard.sessions.session import LiveSession
from callboard.sessions.tasks import in_background

# In seconds.
ECHO_PATIENCE = 3
TURN_PATIENCE = 10
SLOW_TURN_PATIENCE = 30
COMMAND_BEGINS_WITHIN = 1
COMMAND_PATIENCE = 3


def obstacle(session: LiveSession) -> Refusal | None:
    """Why a prompt can't be typed now."""
    tracker, name = session.tracker, session.name
    if tracker.exited:
        return Refusal("ended", f"Session {name} has ended.")
    if shows_dialog(session):
        return Refusal(
            "dialog_open", f"Session {name} waits for an answer. Answer it first: see `callboard asks`."
        )
    if tracker.look.draft:
        return Refusal("draft", f"Session {name} has a draft in its input box. Send or clear that first.")
    if tracker.in_turn:
        return Refusal("busy", f"Session {name} is in a turn. Wait for its end, or use --queue.")
    no_box = tracker.has_input_box and tracker.look.draft is None
    if tracker.starting or no_box or (tracker.has_rules and tracker.phase is None):
        return Refusal(
            "not_ready", f"Session {name} shows no place for a prompt. Attach to see what it shows."
        )
    return None


def shows_dialog(session: LiveSession) -> bool:
    """Also one that is not an ask yet."""
    tracker = session.tracker
    return bool(tracker.state == "asks" or tracker.look.dialog or tracker.asks.waits)


def require_one_piece(session: LiveSession, text: str) -> None:
    if "\n" in text and not session.terminal.screen.mode(BRACKETED_PASTE):
        cause = "takes no pastes, so a second line could answer whatever it asks next"
        raise Refusal("bad_text", f"Session {session.name} {cause}. Give it one line.")


async def submit(session: LiveSession, text: str, guest: str | None = None) -> tuple[Delivery, int]:
    """Returns the delivery and the turn that the prompt is. One for a guest never goes to its shell."""
    tracker = session.tracker

    def is_gone() -> bool:
        return guest not in (None, session.record.guest)

    async with session.keyboard:
        with session.terminal.holding_keys(at_dialog=False):
            await let_typing_land(session)
            await session.look_before_typing()
            if is_gone():
                raise Refusal("agent_left", f"The agent in session {session.name} has exited.")
            if refusal := obstacle(session):
                raise refusal
            if tracker.phase is not None:
                require_one_piece(session, text)
            turn = tracker.turn
            session.paste(text)
            if tracker.has_input_box:
                # A busy program reads the paste late, and only then starts to take Enter for a part of it.
                await session.until(lambda: tracker.look.draft or shows_dialog(session), ECHO_PATIENCE)
            await asyncio.sleep(session.harness.spec.paste_pause)
            await session.look_before_typing()
            if shows_dialog(session) or is_gone():
                # Enter would answer it, or run the prompt as a command.
                return "unconfirmed", turn
            echoed = bool(tracker.look.draft)
            session.write("\r")
        if tracker.phase is None and not tracker.has_rules:
            return "unconfirmed", turn

        def taken() -> bool:
            # A slash command may start no turn. It is taken when it leaves the input box.
            # So is a prompt that leads to a dialog before the screen was seen at work.
            has_left = echoed and not tracker.look.draft
            return tracker.turn > turn or (has_left and (text.startswith("/") or shows_dialog(session)))

        await session.until(lambda: taken() or tracker.exited, TURN_PATIENCE)
        if echoed and not tracker.look.draft and "events" in tracker.phases:
            # It has left the input box, and a stream misses no turn: this one is just slow to begin.
            await session.until(lambda: taken() or tracker.exited, SLOW_TURN_PATIENCE)
        is_taken = taken()
        if is_taken and text.startswith("/"):
            await _let_command_run(session, turn)
        if tracker.turn > turn:
            session.observe(ev.Learned(request=text))
        return "confirmed" if is_taken else "unconfirmed", tracker.turn


async def _let_command_run(session: LiveSession, turn: int) -> None:
    """A harness may hide its input box a moment after a slash command, and drop what is pasted meanwhile."""
    tracker = session.tracker

    def has_moved_on() -> bool:
        return tracker.exited or tracker.turn > turn or shows_dialog(session)

    await session.until(lambda: tracker.look.draft is None or has_moved_on(), COMMAND_BEGINS_WITHIN)
    await session.until(lambda: tracker.look.draft is not None or has_moved_on(), COMMAND_PATIENCE)


async def let_typing_land(session: LiveSession) -> None:
    """What someone typed a moment ago may not be on the screen yet."""
    if (pause := session.terminal.typed_at + session.harness.spec.typing_guard - time.monotonic()) > 0:
        await asyncio.sleep(pause)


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
