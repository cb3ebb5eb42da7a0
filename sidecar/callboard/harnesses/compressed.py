"""Transcripts that their harness has compressed with Zstandard once they were old."""

import functools
import importlib
import os
import shutil
import sys
import tempfile
from typing import IO

from callboard.system.files import open_to_read

SUFFIX = ".zst"


def open_unpacked(path: str) -> int:
    """A descriptor of its content, for the caller to close. Raises OSError."""
    found = os.stat(path)  # noqa: PTH116
    return os.dup(_unpacked(path, found.st_size, found.st_mtime_ns).fileno())


def forget() -> None:
    """Give back the disk space of what was unpacked."""
    _unpacked.cache_clear()


# A transcript is read a slice at a time, together with the one that it goes on from.
@functools.lru_cache(2)
def _unpacked(path: str, *_version: int) -> "_Copy":
    zstd = importlib.import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")
    copy = _Copy(tempfile.TemporaryFile())  # noqa: SIM115  (the copy closes it)
    try:
        with os.fdopen(open_to_read(path), "rb") as file, zstd.open(file) as content:
            shutil.copyfileobj(content, copy.file)
    except (zstd.ZstdError, EOFError) as error:
        raise OSError(0, f"It can't be unpacked: {error}") from None
    copy.file.flush()
    return copy


class _Copy:
    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.fileno = file, file.fileno

    def __del__(self) -> None:
        self.file.close()
