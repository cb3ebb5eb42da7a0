"""Each thread that a Codex has open has a file in `thread-writer-locks`, which that Codex has locked."""

import contextlib
from pathlib import Path

from callboard.harnesses.presence import Registry, Sighting
from callboard.system import files


def _read(folder: Path) -> list[Sighting]:
    locks = [path for path in folder.glob("*.lock") if not path.name.startswith(".") and path.is_file()]
    try:
        # Codex takes this one before any other, so our look can't make it find a thread taken.
        with (folder / ".coordination.lock").open("rb") as turn:
            files.lock(turn, shared=True)
            return [_sighting(path) for path in locks if _is_locked(path)]
    except OSError:
        return []


def _sighting(lock: Path) -> Sighting:
    return Sighting(conversation=lock.stem, file=lock, started_at=lock.stat().st_mtime)


def _is_locked(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            files.lock(file, shared=True, wait=False)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _outwait(sighting: Sighting) -> None:
    with contextlib.suppress(OSError), sighting.file.open("rb") as file:
        files.lock(file, shared=True)


REGISTRY = Registry("thread-writer-locks", _read, _outwait)
