"""A terminal's output on disk, so that a crash of the sidecar loses no byte.

The kernel reads the PTY straight into a shared mapping of a zero-filled file: there is no moment at which
bytes are only in our memory. A segment is named `NUMBER-OFFSET-COLSxROWS.out`, and a resize starts a new
one. A checkpoint of the screen makes the segments before it unnecessary.
"""

import contextlib
import logging
import mmap
import os
import re
import struct
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from callboard.system.files import write_whole

log = logging.getLogger(__name__)

SEGMENT_BYTES = 256 * 1024
_SEGMENT_NAME = re.compile(r"(\d+)-(\d+)-(\d+)x(\d+)\.out")
_CHECKPOINT_HEADER = struct.Struct(">4sQQ")
_CHECKPOINT_FORMAT = b"CBJ1"
_MADV_POPULATE_WRITE = 23


class Segment(NamedTuple):
    number: int
    offset: int
    cols: int
    rows: int

    @property
    def name(self) -> str:
        return f"{self.number}-{self.offset}-{self.cols}x{self.rows}.out"


class Checkpoint(NamedTuple):
    """The screen after all output before `offset`, and all resizes up to segment `number`."""

    number: int
    offset: int
    screen: memoryview


def read_checkpoint(content: bytes) -> Checkpoint:
    if len(content) < _CHECKPOINT_HEADER.size or not content.startswith(_CHECKPOINT_FORMAT):
        raise ValueError("it is not a checkpoint")
    _, number, offset = _CHECKPOINT_HEADER.unpack_from(content)
    return Checkpoint(number, offset, memoryview(content)[_CHECKPOINT_HEADER.size :])


class Journal:
    def __init__(self, folder: Path, cols: int, rows: int, on_disk_trouble: Callable[[str], None]) -> None:
        self.folder, self._on_disk_trouble = folder, on_disk_trouble
        self.checkpoint_file = folder / "checkpoint"
        self._segments = _list(folder)
        self._map: mmap.mmap | None = None
        self.in_memory = False
        self.current = self._segments[-1] if self._segments else Segment(0, 0, cols, rows)
        self._used = _length_without_nuls(self._read(self.current))

    @property
    def end(self) -> int:
        return self.current.offset + self._used

    def receive(self, read_into: Callable[[memoryview], int | None], most: int) -> bytes | None:
        """Let `read_into` fill the journal, and return what it gave: None if it has none yet."""
        if self._map is None or self._used == SEGMENT_BYTES:
            is_busy = self._map is not None
            self.rotate(self.current.cols, self.current.rows)
            if is_busy and self._map and sys.platform == "linux":
                # One call is cheaper than a fault for each page. Kernels before 5.14 refuse it.
                with contextlib.suppress(OSError):
                    self._map.madvise(_MADV_POPULATE_WRITE)
        assert self._map is not None
        room = memoryview(self._map)[self._used : self._used + min(most, mmap.PAGESIZE)]
        # A page fault in the middle of the read fails if we are being killed, and the bytes in hand are lost.
        room[0] = room[-1] = 0
        count = read_into(room)
        if count is None:
            return None
        self._used += count
        return self._map[self._used - count : self._used]

    def rotate(self, cols: int, rows: int) -> None:
        """Start a segment, in memory if the disk refuses."""
        self.close()
        self.current, self._used = Segment(self.current.number + 1, self.end, cols, rows), 0
        try:
            self._map, self.in_memory = self._create(self.folder / self.current.name), False
            self._segments.append(self.current)
        except OSError as error:
            self._map, self.in_memory = mmap.mmap(-1, SEGMENT_BYTES), True
            self._on_disk_trouble(error.strerror or str(error))

    def close(self) -> None:
        """Give back the part of the segment that was never used."""
        if self._map is not None:
            self._map.close()
            self._map = None
        if self._used < SEGMENT_BYTES:
            with contextlib.suppress(OSError):
                os.truncate(self.folder / self.current.name, self._used)

    def _create(self, path: Path) -> mmap.mmap:
        self.folder.mkdir(mode=0o700, exist_ok=True)
        fd = os.open(path, os.O_CREAT | os.O_TRUNC | os.O_RDWR, 0o600)
        try:
            # With the blocks already ours, a full disk can't become a fault in the middle of a read.
            if sys.platform == "linux":
                os.posix_fallocate(fd, 0, SEGMENT_BYTES)
            elif os.write(fd, bytes(SEGMENT_BYTES)) < SEGMENT_BYTES:
                os.write(fd, b"\0")
            return mmap.mmap(fd, SEGMENT_BYTES)
        except OSError:
            path.unlink()
            raise
        finally:
            os.close(fd)

    def save_checkpoint(self, screen: bytes, *, unfinished: int) -> None:
        """So many of the last bytes are `unfinished`, and not on the screen yet. Raises OSError."""
        offset = self.end - unfinished
        header = _CHECKPOINT_HEADER.pack(_CHECKPOINT_FORMAT, self.current.number, offset)
        self.folder.mkdir(mode=0o700, exist_ok=True)
        write_whole(self.checkpoint_file, header + screen)
        while len(self._segments) > 1 and self._segments[1].offset <= offset:
            (self.folder / self._segments.pop(0).name).unlink(missing_ok=True)

    def load_checkpoint(self) -> Checkpoint | None:
        """Raises ValueError for one that can't be read."""
        try:
            found = read_checkpoint(self.checkpoint_file.read_bytes())
        except FileNotFoundError:
            return None
        except OSError as error:
            raise ValueError(str(error)) from None
        if found.offset > self.end:
            # Trailing NULs, or segments that the disk refused: go on counting from the checkpoint.
            self.close()
            number = max(found.number, self.current.number) + 1
            self.current, self._used = self.current._replace(number=number, offset=found.offset), 0
        return found

    def since(self, offset: int) -> Iterator[tuple[Segment, int, bytes]]:
        """Each segment on disk with its output from `offset` on, and where that starts."""
        ends = [segment.offset for segment in self._segments[1:]] + [self.end]
        for segment, end in zip(self._segments, ends, strict=False):
            start = max(offset, segment.offset)
            yield segment, start, self._read(segment)[start - segment.offset : end - segment.offset]

    def set_aside(self, *, everything: bool) -> Path:
        """Move the checkpoint, or all files, out of the way of the next replay."""
        aside = self.folder.parent / "damaged" / f"{self.folder.name}-{self.current.number}"
        names = [self.checkpoint_file.name]
        if everything:
            self.close()
            names += [segment.name for segment in self._segments]
            self._segments = []
        for name in names:
            with contextlib.suppress(OSError):
                aside.mkdir(parents=True, exist_ok=True)
                (self.folder / name).replace(aside / name)
        return aside

    def _read(self, segment: Segment) -> bytes:
        try:
            return (self.folder / segment.name).read_bytes()[:SEGMENT_BYTES]
        except FileNotFoundError:
            return b""
        except OSError as error:
            log.warning("Skipped a part of the journal: %s", error)
            return b""


def _length_without_nuls(segment: bytes) -> int:
    """By pages first: `rstrip` alone takes a millisecond for each session, which a restart waits for."""
    end, blank = len(segment), bytes(mmap.PAGESIZE)
    while segment.endswith(blank, 0, end):
        end -= len(blank)
    return len(segment[:end].rstrip(b"\0"))


def _list(folder: Path) -> list[Segment]:
    names = (_SEGMENT_NAME.fullmatch(path.name) for path in folder.glob("*.out"))
    return sorted(Segment(*map(int, name.groups())) for name in names if name)
