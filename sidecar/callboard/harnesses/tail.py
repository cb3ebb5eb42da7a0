"""Follows the end of a harness's own JSON-lines file.

A harness that writes to its transcript also draws, so its output is the cue to read. That costs no watcher
and no thread for a session at rest.
"""

import asyncio
from pathlib import Path

from callboard.harnesses.js_json import Row, object_in
from callboard.harnesses.session_handle import SessionHandle

# Only the latest is wanted: of more than this, the start is skipped.
MOST_BYTES = 4 << 20
# The file may be written a moment after the screen.
LAG = 0.4


class Tail:
    def __init__(self, path: Path) -> None:
        self.path, self._offset = path, 0

    def has_changed(self) -> bool:
        """Much cheaper than the thread that reading takes."""
        try:
            return self.path.stat().st_size != self._offset
        except OSError:
            return False

    def read(self) -> list[Row]:
        """The whole rows that are new. A torn last line waits, and one that is no JSON object is skipped."""
        try:
            with self.path.open("rb") as file:
                size = file.seek(0, 2)
                start = file.seek(max(self._offset if self._offset <= size else 0, size - MOST_BYTES))
                whole = file.read(size - start).rpartition(b"\n")
        except OSError:
            return []
        self._offset = start + len(whole[0]) + len(whole[1])
        return [row for row in map(object_in, whole[0].split(b"\n")) if row is not None]


async def prints_within(session: SessionHandle, timeout: float | None) -> bool:
    try:
        async with asyncio.timeout(timeout):
            await session.next_output()
    except TimeoutError:
        return False
    return True
