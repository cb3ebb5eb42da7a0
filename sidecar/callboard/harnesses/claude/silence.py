"""Notices that hooks have been turned off: the transcript ends a turn, and no Stop hook follows."""

import asyncio
import contextlib
import time
from datetime import datetime

from callboard.core.evidence import Learned, Signalled
from callboard.harnesses.js_json import Row
from callboard.harnesses.link import Link
from callboard.harnesses.reading import MISSHAPEN
from callboard.harnesses.step_writer import text_of

# Seconds after the end of the turn. The hook runs before that is reported.
STOP_HOOK_TIMEOUT = 1.5
# In the session's memo: the time up to which hooks have told of every reply.
_TOLD_AT = "told_at"


class SilenceWatcher:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._waiting: asyncio.Task[None] | None = None

    def note_told(self) -> None:
        self._link.remember(_TOLD_AT, str(time.time()))

    def take(self, rows: list[Row]) -> None:
        if replies := [reply for row in rows if (reply := _closing_reply(row))]:
            self.cancel()
            self._waiting = asyncio.create_task(self._expect_hook(*replies[-1]))

    def cancel(self) -> None:
        if self._waiting:
            self._waiting.cancel()

    async def _expect_hook(self, at: float, words: str) -> None:
        link, state = self._link, self._link.record.state

        def is_settled() -> bool:
            return not state.heard or at <= float(link.record.memo.get(_TOLD_AT, at))

        turn = state.turn
        await link.until(lambda: is_settled() or not state.in_turn, None)
        if not await link.until(is_settled, STOP_HOOK_TIMEOUT):
            link.observe(Signalled(source="hooks", phase=None))
            link.observe(Learned(background=[]))
            # From here on, history passes on what the transcript says.
            if state.turn == turn:
                link.observe(Learned(last_words=words))


def _closing_reply(row: Row) -> tuple[float, str] | None:
    """The time and the words of a reply that ends its turn."""
    match row:
        case {"type": "assistant", "timestamp": str(at), "message": {"stop_reason": "end_turn"} as message}:
            with contextlib.suppress(*MISSHAPEN):
                if not row.get("isSidechain") and (words := text_of(message["content"])):
                    return datetime.fromisoformat(at).timestamp(), words
    return None
