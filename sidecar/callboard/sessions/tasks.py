"""Work that goes on after its caller has left, and long work that must not hold up a keystroke."""

import asyncio
import gc
import logging
import time
from collections.abc import Coroutine, Iterable
from typing import Any, TypeVar

from callboard.errors import Refusal

log = logging.getLogger(__name__)

T = TypeVar("T")
_running: set[asyncio.Task[Any]] = set()


def in_background(work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
    task = asyncio.create_task(work)
    _running.add(task)
    task.add_done_callback(_finished)
    return task


async def to_its_end(work: Coroutine[Any, Any, T]) -> T:
    """Half an answer, prompt or launch is worse than a whole one, so its caller can't cancel it."""
    return await asyncio.shield(in_background(work))


def _finished(task: asyncio.Task[Any]) -> None:
    _running.discard(task)
    if not task.cancelled() and (error := task.exception()) and not isinstance(error, Refusal):
        log.error("Background work failed.", exc_info=error)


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
