import asyncio
from typing import Literal

from callboard.core.wire import Wire
from callboard.sessions import stopping
from callboard.verbs._registry import Call, OnSession, Verb

UNDO_SECONDS = 8
# The closed tab's own connection ends at about the time of this call.
DETACH_PATIENCE = 0.2


class CloseResult(Wire, kw_only=True):
    outcome: Literal["stopping", "busy", "open-elsewhere", "ended"]


@Verb("close", "person")
async def close(call: Call, params: OnSession) -> CloseResult:
    """A person closed a session's tab. If it was the last one and the session is at rest, a stop is due."""
    session = call.session(params.session)
    if session.terminal.viewers:
        await asyncio.sleep(DETACH_PATIENCE)
    session.look()
    if session.tracker.exited:
        return CloseResult(outcome="ended")
    if session.terminal.viewers:
        return CloseResult(outcome="open-elsewhere")
    if not await stopping.is_at_rest(session):
        return CloseResult(outcome="busy")
    stopping.stop_later(session, UNDO_SECONDS, only_at_rest=True)
    return CloseResult(outcome="stopping")
