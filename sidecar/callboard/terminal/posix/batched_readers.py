"""Terminals that can wait are read in one batch a tick. After an empty batch, the next is read at once."""

import asyncio
import functools
import selectors
from collections.abc import Callable

from callboard.terminal.scheduling import TICK, call_on_tick


class BatchedReaders:
    """Watches descriptors as the event loop does, and is itself one descriptor to the loop."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop, self._selector = loop, selectors.DefaultSelector()
        self._fd: int = self._selector.fileno()  # type: ignore[attr-defined, unused-ignore]
        loop.add_reader(self._fd, self._begin)

    def add_reader(self, fd: int, on_readable: Callable[[], object]) -> None:
        self._selector.register(fd, selectors.EVENT_READ, on_readable)

    def remove_reader(self, fd: int) -> None:
        self._selector.unregister(fd)

    def _begin(self) -> None:
        self._loop.remove_reader(self._fd)
        self._read_batch()

    def _read_batch(self) -> None:
        if ready := self._selector.select(0):
            call_on_tick(TICK, self._read_batch)
        else:
            self._loop.add_reader(self._fd, self._begin)
        for key, _ in ready:
            key.data()


@functools.cache
def batched_readers(loop: asyncio.AbstractEventLoop) -> BatchedReaders:
    return BatchedReaders(loop)
