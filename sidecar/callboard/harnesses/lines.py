"""Reads a JSON-lines file a slice at a time, each byte once, in little memory, whatever state it is in."""

import io
import os
import re
import zlib
from collections.abc import Callable, Iterator

import msgspec
import orjson

from callboard.harnesses.js_json import Row, object_in
from callboard.system.files import read_at

SLICE = 2 << 20
LONGEST_LINE = 64 << 20
# A string that is longer than two of these keeps one at each end.
STRING_END = 512 << 10
GAP = "\n[…]\n"
# So many bytes at each end of what was read tell a file that grew from one that was rewritten.
_SAMPLE = 256
_MOST_SALVAGES = 100

_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?')
# Neither inside an escape nor inside a character.
_SAFE_CUT = re.compile(rb"(?<=[^\\])(?=\\)|(?<=[^\\]{6})(?![\x80-\xbf])")


class Bookmark(msgspec.Struct):
    # Where the next line starts, and how far it is known to have no end.
    offset: int = 0
    searched: int = 0
    fingerprint: int = 0


class Lines:
    """`skip` is told what could not be read."""

    def __init__(self, descriptor: int, bookmark: Bookmark, skip: Callable[[str], None]) -> None:
        self._file, self._mark, self._skip = descriptor, bookmark, skip
        self.size = os.fstat(descriptor).st_size

    @property
    def was_rewritten(self) -> bool:
        mark = self._mark
        return self.size < mark.searched or (mark.searched > 0 and self._fingerprint() != mark.fingerprint)

    def next_slice(self, is_idle: Callable[[bytes], object]) -> Iterator[tuple[int, Row]]:
        """Each record with its offset. A line that has no end yet waits, unless it is a whole record.

        `is_idle` tells the lines that are not worth parsing.
        """
        mark = self._mark
        chunk = read_at(self._file, min(SLICE, self.size - mark.searched), mark.searched)
        end = chunk.rfind(b"\n") + 1
        if mark.offset == mark.searched and end:
            for line in io.BytesIO(chunk[:end]):
                if not is_idle(line) and (row := self._parse(line)) is not None:
                    yield mark.offset, row
                mark.offset += len(line)
            mark.searched = mark.offset
        elif end:
            mark.searched += chunk.index(b"\n") + 1
            if (row := self._parse(self._long_line())) is not None:
                yield mark.offset, row
            mark.offset = mark.searched
        else:
            mark.searched += len(chunk)
            self.size = self.size if chunk else mark.searched
            may_be_whole = chunk.rstrip().endswith(b"}") and self.size - mark.offset <= LONGEST_LINE
            if mark.searched == self.size and may_be_whole and (row := object_in(self._long_line())):
                yield mark.offset, row
                mark.offset = mark.searched
        mark.fingerprint = self._fingerprint()

    def _fingerprint(self) -> int:
        length = min(_SAMPLE, self._mark.searched)
        ends = (read_at(self._file, length, start) for start in (0, self._mark.searched - length))
        return zlib.crc32(b"".join(ends))

    def _long_line(self) -> bytes:
        length = self._mark.searched - self._mark.offset
        if length > LONGEST_LINE + 1:
            self._skip("lines longer than 64 MiB")
            return b""
        line = read_at(self._file, length, self._mark.offset)
        return _with_short_strings(line) if length > SLICE else line

    def _parse(self, line: bytes) -> Row | None:
        if (row := object_in(line)) is not None or not line.strip():
            return row
        self._skip("lines that are torn or no JSON object")
        # After a crash, the next record is written straight after the torn one.
        start = 0
        for _ in range(_MOST_SALVAGES):
            if (start := line.find(b'{"', start + 1)) < 0 or (row := object_in(line[start:])):
                break
        return row


def _with_short_strings(line: bytes) -> bytes:
    """Parsing needs several times the size of a line, and so long a line is mostly one image or output."""
    pieces, copied_to = [], 0
    for string in _STRING.finditer(line):
        start, end = string.span()
        if end - start > 2 * STRING_END:
            head, tail = (_SAFE_CUT.search(line, at, end) for at in (start + STRING_END, end - STRING_END))
            if head and tail:
                pieces += [line[copied_to : head.start()], orjson.dumps(GAP)[1:-1]]
                copied_to = tail.start()
    return b"".join([*pieces, line[copied_to:]])
