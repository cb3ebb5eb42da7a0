"""A busy Claude Code goes from one dialog to an identical one with no frame and no report between them.

Only its transcript then shows that the first was answered, and that what is on screen is a new ask.
"""

import asyncio
import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from callboard.core.evidence import Closed
from callboard.harnesses.js_json import Row
from callboard.harnesses.reading import MISSHAPEN
from callboard.harnesses.session_handle import SessionHandle
from callboard.harnesses.tail import LAG, Tail
from callboard.harnesses.transcribed import time_of


async def confirm_if_repeated(
    session: SessionHandle, key: str, since: float, locate: Callable[[], Path | None]
) -> None:
    """For as long as the ask that was answered at that time stays open."""
    tail: Tail | None = None
    rows: list[Row] = []
    while not await session.until(lambda: key not in session.record.state.asks.open, LAG):
        if tail is None and (path := await asyncio.to_thread(locate)):
            tail = Tail(path)
        rows += await asyncio.to_thread(tail.read) if tail else []
        if was_repeated(rows, since):
            session.observe(Closed(key=key, resolution="answered"))


def was_repeated(rows: list[Row], since: float) -> bool:
    """Whether a call has got its result since then, and the same call waits again."""
    waiting: dict[str, tuple[str, Any]] = {}
    done = []
    for row, block in _blocks(rows):
        match block:
            case {"type": "tool_use", "id": str(call), "name": str(name), "input": given}:
                waiting[call] = (name, given)
            case {"type": "tool_result", "tool_use_id": str(call)} if call in waiting:
                ended = waiting.pop(call)
                done += [ended] if time_of(row) >= since else []
    return any(call in done for call in waiting.values())


def _blocks(rows: list[Row]) -> Iterator[tuple[Row, Any]]:
    # Other rows copy these blocks from its requests, with no time.
    for row in (each for each in rows if each.get("type") in ("user", "assistant")):
        with contextlib.suppress(*MISSHAPEN):
            yield from ((row, block) for block in row["message"]["content"])
