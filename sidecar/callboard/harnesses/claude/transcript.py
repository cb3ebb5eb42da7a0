"""Follows a running Claude Code's transcript, for what neither its hooks nor its screen tell."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Any

from callboard.core.evidence import Closed, Learned, Signalled
from callboard.harnesses import settings
from callboard.harnesses.claude.records import TOKENS
from callboard.harnesses.js_json import Row, text_in, time_of
from callboard.harnesses.session_handle import SessionHandle
from callboard.harnesses.tail import LAG, Tail, prints_within

# Seconds after the end of the turn. The hook runs before that is reported.
STOP_HOOK_TIMEOUT = 1.5
# In the session's memo: the time up to which hooks have told of every reply.
TOLD_AT = "told_at"


async def follow(session: SessionHandle) -> None:
    tail: Tail | None = None
    expecting: asyncio.Task[None] | None = None
    printed = False
    try:
        while True:
            printed = await prints_within(session, LAG if printed else None)
            if not (path := session.record.memo.get("transcript")):
                continue
            tail = tail if tail and tail.path == Path(path) else Tail(Path(path))
            rows = await asyncio.to_thread(tail.read) if tail.has_changed() else []
            if used := [tokens for row in rows if (tokens := _context_tokens(row))]:
                session.observe(Learned(context_tokens=used[-1]))
            if replies := [reply for row in rows if (reply := _closing_reply(row))]:
                if expecting:
                    expecting.cancel()
                expecting = asyncio.create_task(_expect_stop_hook(session, *replies[-1]))
    finally:
        if expecting:
            expecting.cancel()


def _context_tokens(row: Row) -> int:
    match row:
        case {"type": "assistant", "message": {"usage": dict(usage)}} if not row.get("isSidechain"):
            return sum(count for name in TOKENS if isinstance(count := usage.get(name), int))
    return 0


def _closing_reply(row: Row) -> tuple[float, str] | None:
    """The time and the words of a reply that ends its turn."""
    match row:
        case {"type": "assistant", "message": {"stop_reason": "end_turn", "content": content}}:
            if not row.get("isSidechain") and (at := time_of(row)) and (words := text_in(content)):
                return at, words
    return None


async def _expect_stop_hook(session: SessionHandle, at: float, words: str) -> None:
    """If the transcript ends a turn and no Stop hook follows, hooks have been turned off."""
    state, turn = session.record.state, session.record.state.turn

    def is_settled() -> bool:
        return not state.heard or at <= float(session.record.memo.get(TOLD_AT, at))

    await session.until(lambda: is_settled() or not state.in_turn, None)
    if not await session.until(is_settled, STOP_HOOK_TIMEOUT):
        session.observe(Signalled(channel="hooks", phase=None))
        session.observe(Learned(background=[]))
        # From here on, history passes on what the transcript says.
        if state.turn == turn:
            session.observe(Learned(last_words=words))


async def confirm_if_repeated(
    session: SessionHandle, key: str, since: float, locate: Callable[[], Path | None]
) -> None:
    """Runs for as long as the ask that was answered at that time stays open.

    A busy Claude Code goes from one dialog to an identical one with no frame and no report between them. Only
    its transcript then shows that the first was answered, and that what is on screen is a new ask.
    """
    tail: Tail | None = None
    rows: list[Row] = []
    while not await session.until(lambda: key not in session.record.state.asks.open, LAG):
        if tail is None and (path := await asyncio.to_thread(locate)):
            tail = Tail(path)
        rows += await asyncio.to_thread(tail.read) if tail else []
        if _was_repeated(rows, since):
            session.observe(Closed(key=key, resolution="answered"))


def _was_repeated(rows: list[Row], since: float) -> bool:
    """Whether a call has got its result since then, and the same call waits again."""
    waiting: dict[str, tuple[str, Any]] = {}
    done = []
    for row in rows:
        # Other rows copy these blocks from its requests, with no time.
        blocks = settings.at(row, "message", "content") if row.get("type") in ("user", "assistant") else None
        for block in blocks if isinstance(blocks, list) else []:
            match block:
                case {"type": "tool_use", "id": str(call), "name": str(name), "input": given}:
                    waiting[call] = (name, given)
                case {"type": "tool_result", "tool_use_id": str(call)} if call in waiting:
                    ended = waiting.pop(call)
                    done += [ended] if time_of(row) >= since else []
    return any(call in done for call in waiting.values())
