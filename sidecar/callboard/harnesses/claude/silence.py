"""Notices that hooks have been turned off: the transcript ends a turn, and no Stop hook follows."""

import asyncio
import contextlib
import time
from datetime import datetime

from callboard.core.evidence import Learned, Signalled
from callboard.harnesses.js_json import Row
from callboard.harnesses.reading import MISSHAPEN
from callboard.harnesses.session_handle import SessionHandle
from callboard.harnesses.step_writer import text_of

# Seconds after the end of the turn. The hook runs before that is reported.
STOP_HOOK_TIMEOUT = 1.5
# In the session's memo: the time up to which hooks have told of every reply.
_TOLD_AT = "told_at"


class SilenceWatcher:
    def __init__(self, session: SessionHandle) -> None:
        self._session = session
        self._waiting: asyncio.Task[None] | None = None

    def note_told(self) -> None:
        self._session.remember(_TOLD_AT, str(time.time()))

    def take(self, rows: list[Row]) -> None:
        if replies := [reply for row in rows if (reply := _closing_reply(row))]:
            self.cancel()
            self._waiting = asyncio.create_task(self._expect_hook(*replies[-1]))

    def cancel(self) -> None:
        if self._waiting:
            self._waiting.cancel()

    async def _expect_hook(self, at: float, words: str) -> None:
        session, state = self._session, self._session.record.state

        def is_settled() -> bool:
            return not state.heard or at <= float(session.record.memo.get(_TOLD_AT, at))

        turn = state.turn
        await session.until(lambda: is_settled() or not state.in_turn, None)
        if not await session.until(is_settled, STOP_HOOK_TIMEOUT):
            session.observe(Signalled(channel="hooks", phase=None))
            session.observe(Learned(background=[]))
            # From here on, history passes on what the transcript says.
            if state.turn == turn:
                session.observe(Learned(last_words=words))


def _closing_reply(row: Row) -> tuple[float, str] | None:
    """The time and the words of a reply that ends its turn."""
    match row:
        case {"type": "assistant", "timestamp": str(at), "message": {"stop_reason": "end_turn"} as message}:
            with contextlib.suppress(*MISSHAPEN):
                if not row.get("isSidechain") and (words := text_of(message["content"])):
                    return datetime.fromisoformat(at).timestamp(), words
    return None
