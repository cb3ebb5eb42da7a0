"""Those who watch a terminal. A slow one slows nobody: it misses output, and then gets a fresh snapshot."""

import asyncio
import contextlib
import json
from collections.abc import Callable

from callboard.system import framing

MAX_QUEUED = 8 * 1024 * 1024


class Outbox:
    """A connection's queue of live data, bounded: past the bound, the client starts again from scratch."""

    def __init__(self, writer: asyncio.StreamWriter, from_scratch: Callable[[], bytes]) -> None:
        self._writer, self._from_scratch = writer, from_scratch
        self._catching_up: asyncio.Task[None] | None = None
        self._allowance = MAX_QUEUED
        self.restart()

    def restart(self) -> None:
        if not self._catching_up:
            opening = self._from_scratch()
            self._allowance = MAX_QUEUED + len(opening)
            self.send(opening)

    def send(self, data: bytes) -> None:
        transport = self._writer.transport
        if self._catching_up or transport.is_closing():
            return
        if transport.get_write_buffer_size() > self._allowance:
            self._catching_up = asyncio.create_task(self._catch_up())
        else:
            transport.write(data)

    async def _catch_up(self) -> None:
        with contextlib.suppress(OSError):
            await self._writer.drain()
            self._catching_up = None
            self.restart()


class Viewer:
    """One attachment, with the size that it would give the terminal."""

    def __init__(self, outbox: Outbox, cols: int, rows: int) -> None:
        self.outbox, self.cols, self.rows = outbox, cols, rows


def ended_frame(exit_code: int | None) -> bytes:
    return framing.frame(framing.ENDED, json.dumps({"exitCode": exit_code}).encode())
