"""Hears of a change of branch, whoever makes it, from one watch on the checkouts of all live sessions."""

import asyncio
import logging
from collections.abc import Callable
from pathlib import Path

import watchfiles

from callboard.sessions.tasks import in_background

log = logging.getLogger(__name__)

# In seconds. Sessions often start together, and each new folder means a new watch.
GATHER = 0.2
_HEAD_FILES = ("HEAD", "tables.list")


class Heads:
    def __init__(self, on_change: Callable[[str], None]) -> None:
        self._on_change = on_change
        # By session.
        self._folders: dict[str, Path] = {}
        self._watching: asyncio.Task[None] | None = None

    def follow(self, session_id: str, folder: Path | None) -> None:
        if self._folders.get(session_id) == folder:
            return
        before = set(self._folders.values())
        self._folders.pop(session_id, None)
        if folder:
            self._folders[session_id] = folder
        if set(self._folders.values()) != before:
            if self._watching:
                self._watching.cancel()
            self._watching = in_background(self._watch())

    async def _watch(self) -> None:
        await asyncio.sleep(GATHER)
        if not (folders := {folder for folder in self._folders.values() if folder.is_dir()}):
            return
        # This runs once the watch stands, for what changed while there was none.
        asyncio.get_running_loop().call_soon(self._tell, folders)
        try:
            async for events in watchfiles.awatch(
                *folders,
                watch_filter=lambda _, path: Path(path).name in _HEAD_FILES,
                recursive=False,
                step=300,
            ):
                self._tell({Path(path).parent for _, path in events})
        except (OSError, RuntimeError, ValueError) as error:
            log.warning("Branches are not watched (%s). They are read again at each turn.", error)

    def _tell(self, folders: set[Path]) -> None:
        for session_id, folder in list(self._folders.items()):
            if folder in folders:
                self._on_change(session_id)
