"""Long work on the event loop, done so that no keystroke waits for it."""

import asyncio
import gc
import time
from collections.abc import Iterable

# Seconds of each turn of the loop.
SLICE = 0.002
_slice_ends = 0.0


async def paced(steps: Iterable[None]) -> None:
    """Other work may run wherever `steps` yields."""
    global _slice_ends
    for _ in steps:
        if time.monotonic() > _slice_ends:
            # Python counts a row that replaces another as no growth, and would come to thousands at once.
            gc.collect(1)
            await asyncio.sleep(0)
            _slice_ends = time.monotonic() + SLICE
