import asyncio
from typing import Annotated, Literal

from msgspec import UNSET, UnsetType

from callboard.core.record import Queued
from callboard.core.wire import Wire
from callboard.errors import Refusal
from callboard.sessions import prompt_queue, prompts
from callboard.sessions.session import LiveSession
from callboard.sessions.tasks import to_its_end
from callboard.verbs._registry import Call, OnSession, Timeout, about, verb

MOST_QUEUED = 100
# In seconds.
REDRAW_PATIENCE = 5
REPLY_PATIENCE = 3


class SendParams(OnSession, kw_only=True):
    text: Annotated[str, about("The prompt.", positional=True, stdin=True)]
    queue: Annotated[bool, about("If the agent is busy, send it when the turn ends.")] = False
    wait: Annotated[bool, about("Wait for the turn to end, and give its reply.")] = False
    timeout: Timeout = None


class SendResult(Wire, kw_only=True):
    delivery: Literal["confirmed", "unconfirmed", "queued"]
    turn: int
    reply: str | UnsetType = UNSET


@verb("send", "owner")
async def send(call: Call, params: SendParams) -> SendResult:
    """Give an agent a prompt, and confirm that it took it. Refused over a dialog or a draft."""
    session = call.session(params.session)
    if not params.text.strip():
        raise Refusal("bad_params", "The prompt is empty.")
    try:
        async with asyncio.timeout(params.timeout):
            result = await _send(session, params)
            if params.wait and result.delivery == "confirmed":
                result.reply = await _reply(session, result.turn)
            return result
    except TimeoutError:
        message = f"Session {session.name} is {session.tracker.state} after {params.timeout:g} seconds."
        raise Refusal("timeout", message) from None


async def _send(session: LiveSession, params: SendParams) -> SendResult:
    tracker, queue, guest = session.tracker, session.record.queue, session.record.guest

    def obstacle() -> str | None:
        refusal = prompts.obstacle(session)
        return refusal.code if refusal else None

    await session.until(lambda: tracker.state != "starting" or obstacle() == "draft", None)
    session.look()
    # A dialog that was just answered, or a turn that just ended, may not have left the screen yet.
    await session.until(
        lambda: tracker.state == "asks" or obstacle() not in ("not_ready", "dialog_open"), REDRAW_PATIENCE
    )
    if params.queue and (obstacle() == "busy" or (queue and not obstacle())):
        if len(queue) >= MOST_QUEUED:
            raise Refusal(
                "queue_full", f"A session may have {MOST_QUEUED} queued prompts. See `callboard unqueue`."
            )
        prompt = Queued(text=params.text, guest=guest)
        prompt_queue.enqueue(session, prompt)
        if not params.wait:
            return SendResult(delivery="queued", turn=tracker.turn + len(queue))
        delivery, turn = await prompt_queue.receipt(session, prompt)
    else:
        delivery, turn = await to_its_end(prompts.submit(session, params.text, guest))
    return SendResult(delivery=delivery, turn=turn)


async def _reply(session: LiveSession, turn: int) -> str:
    tracker = session.tracker
    await session.until(lambda: tracker.turn > turn or not tracker.in_turn, None)
    if tracker.heard or session.harness.reports_details:
        # Hooks, events or else the transcript may tell of the reply or a failure a moment after the end.
        await session.until(lambda: tracker.words_turn >= turn or tracker.asks.open, REPLY_PATIENCE)
    if failures := tracker.asks.of("failure"):
        raise Refusal("turn_failed", f"The turn failed: {failures[0].need.text}")
    if tracker.words_turn >= turn and not tracker.exit_code:
        return tracker.facts.last_words
    session.require_running()
    own = tracker.records.get("")
    return own.msg if own and not tracker.has_rules else ""
