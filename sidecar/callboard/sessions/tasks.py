"""Work that goes on after its caller has left."""

import asyncio
import logging
from collections.abc import Coroutine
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
