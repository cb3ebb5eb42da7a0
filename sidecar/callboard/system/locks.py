"""A lock file that a process holds for its whole life, and can put back when it is deleted."""

import os
from pathlib import Path
from typing import IO

from callboard.system import files


class HeldLock:
    def __init__(self, path: Path) -> None:
        """Raises BlockingIOError if another process has it."""
        self._path, self._file = path, _locked(path)

    def restore(self) -> None:
        """It is locked before it gets its name, so that nobody can take it in between."""
        if not self._path.exists():
            draft = self._path.with_suffix(".new")
            file = _locked(draft)
            draft.replace(self._path)
            self._file.close()
            self._file = file


def _locked(path: Path) -> IO[bytes]:
    file = os.fdopen(os.open(path, os.O_CREAT | os.O_RDWR, 0o600), "r+b")
    try:
        files.lock(file, wait=False)
    except OSError:
        file.close()
        raise
    return file
