"""Reads Ghostty's binary snapshot (format 1) into a `Picture`.

Ghostty's own VT export loses links, soft wraps, the saved cursor, the hidden screen and the colours of
empty cells, and its C interface costs a call for each cell. The snapshot has everything, in bulk.
"""

import struct
from codecs import utf_32_le_decode
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate

from callboard.terminal.screen.cells import EMPTY, END_LINK, PLAIN, erased, skip_empty
from callboard.terminal.screen.picture import BREAK, WIDE_WRAP, WRAP, Buffer, Cursor, Picture, Row, open_link

_ENVELOPE = b"GHOSTSNP\x01\x00"
_TERMINAL, _SCREEN, _PAGE, _HISTORY = 1, 2, 3, 4

_RECORD = struct.Struct("<HI4x")  # tag, length
_TERMINAL_HEAD = struct.Struct("<HH8xHH5xH80x")  # cols, rows, top, bottom, the screen that shows
_SCREEN_HEAD = struct.Struct("<12xHHxB16s4xH12x?")  # col, row, flags, pen, charsets, has a saved cursor
_SAVED_CURSOR = struct.Struct("<HH16sBH")  # col, row, pen, flags, charsets
_PAGE_HEAD = struct.Struct("<HHHH12x")  # cols, rows, styles, links
_STYLE_ENTRY = struct.Struct("<H16s")
_ROW_HEAD = struct.Struct("<BH")  # flags, cells
_MARKS_HEAD = struct.Struct("<HHH")  # row, col, code points

_ATTRIBUTES = ("1", "3", "2", "5", "7", "8", "9", "53")
_CHARSETS = "BBA0"

# A cell is 64 bits. A row whose cells all fit in the low 32 stores only those, and a row of unstyled
# text stores bare code points of one or two bytes.
_FILL = 1 << 1  # No text: the content is a background colour, from the palette unless `_RGB` is set too.
_RGB = 1 << 0  # Without `_FILL`: the cell has combining marks, which follow the page's rows.
_CONTENT_AT, _STYLE_AT, _SPACER_AT, _LINK_AT = 2, 26, 43, 48
_CODE_POINT = 0x1FFFFF << _CONTENT_AT
_SHAPE = 0x3F << 42  # Width, and other flags that don't change how a cell looks.
_SPACER = "\x01"  # Stands for the cell that a wide character covers, until the row is put together.
_TEXT_ALONE = bytes(low for low in range(256) if not low & (_FILL | _RGB))
# Goes between rows that are drawn as one. No real cell has its letter or its top byte.
_ROW_END = (ord("\n") << _CONTENT_AT | 1 << 24).to_bytes(4, "little")
_IS_SET = bytes([0, *[1] * 255])


def read_picture(snapshot: memoryview, *, origin: bool) -> Picture:
    records = _records(snapshot)
    _, terminal = next(records)
    cols, rows, top, bottom, showing = _TERMINAL_HEAD.unpack_from(terminal)
    tab_bits = int.from_bytes(terminal[_TERMINAL_HEAD.size :][: (cols + 7) // 8], "little")

    screens: dict[int, bytes] = {}
    pages: tuple[list[memoryview], list[memoryview]] = ([], [])
    section = key = 0
    for tag, payload in records:
        if tag in (_SCREEN, _HISTORY):
            section, key = tag, payload[0]
            screens.setdefault(key, bytes(payload))
        elif tag == _PAGE:  # A screen's own pages come oldest first, and its history newest first.
            pages[key].insert(0 if section == _HISTORY else len(pages[key]), payload)

    buffers, link = [], ""
    for key in range(showing + 1):
        cursor, saved, link = _cursors(screens[key], origin and key == showing)
        drawn = [row for page in pages[key] for row in _Page(bytes(page)).rows()]
        buffers.append(Buffer(drawn[-rows:] if key else drawn, cursor, saved))
    tab_stops = [col for col in range(cols) if tab_bits >> col & 1]
    return Picture(cols, rows, buffers[0], buffers[1] if showing else None, (top, bottom), tab_stops, link)


def page_heights(snapshot: memoryview) -> list[int]:
    return [_PAGE_HEAD.unpack_from(payload)[1] for tag, payload in _records(snapshot) if tag == _PAGE]


def _records(snapshot: memoryview) -> Iterator[tuple[int, memoryview]]:
    if snapshot[: len(_ENVELOPE)] != _ENVELOPE:
        raise ValueError("this version of pyghostty has a snapshot format that Callboard doesn't know")
    at = len(_ENVELOPE)
    while at < len(snapshot):
        tag, length = _RECORD.unpack_from(snapshot, at)
        at += _RECORD.size + length
        yield tag, snapshot[at - length : at]


def _cursors(screen: bytes, origin: bool) -> tuple[Cursor, Cursor | None, str]:
    col, row, flags, pen, charsets, has_saved = _SCREEN_HEAD.unpack_from(screen)
    cursor = Cursor(row, col, _pen(pen), bool(flags & 1), origin, *_charsets(charsets))
    saved, at = None, _SCREEN_HEAD.size
    if has_saved:
        col, row, pen, flags, charsets = _SAVED_CURSOR.unpack_from(screen, at)
        saved = Cursor(row, col, _pen(pen), bool(flags & 2), bool(flags & 4), *_charsets(charsets))
        at += _SAVED_CURSOR.size
    return cursor, saved, _link(screen, at)[0]


def _charsets(bits: int) -> tuple[str, bool]:
    return _CHARSETS[bits & 3] + _CHARSETS[bits >> 2 & 3], bits >> 8 & 3 == 1


def _link(data: bytes, at: int) -> tuple[str, int]:
    """The OSC 8 that opens the link stored at `at`, and where that entry ends."""
    kind, at = data[at], at + 1
    if not kind:
        return "", at
    link_id, at = _string(data, at) if kind == 2 else ("", at + 4)
    uri, at = _string(data, at)
    return open_link(uri, link_id), at


def _string(data: bytes, at: int) -> tuple[str, int]:
    end = at + 4 + int.from_bytes(data[at : at + 4], "little")
    return data[at + 4 : end].decode(errors="replace"), end


def _pen(style: bytes) -> str:
    pen = _attributes(style[12], style[13] & 7)
    for base, at in ((30, 0), (40, 4), (50, 8)):
        if kind := style[at]:
            pen += ";" + _colour(base, style[at + 1 : at + (4 if kind == 2 else 2)])
    return pen


@lru_cache(256)
def _attributes(flags: int, underline: int) -> str:
    codes = ["0", *(code for bit, code in enumerate(_ATTRIBUTES) if flags >> bit & 1)]
    if underline:
        codes.append("4" if underline == 1 else f"4:{underline}")
    return ";".join(codes)


def _colour(base: int, value: bytes) -> str:
    if len(value) == 3:
        return f"{base + 8};2;{value[0]};{value[1]};{value[2]}"
    index = value[0]
    if index >= 16 or base == 50:
        return f"{base + 8};5;{index}"
    return str(base + index if index < 8 else base + 52 + index)


@lru_cache(16)
def _every_cell(size: int, cols: int) -> tuple[int, int, int]:
    """Masks over a whole row: each cell's lowest bit, its code point, and what makes its look."""
    ones = int.from_bytes((1).to_bytes(size, "little") * cols, "little")
    return ones, ones * _CODE_POINT, ones * ((1 << 8 * size) - 1 & ~_SHAPE & ~_RGB)


class _Page:
    def __init__(self, payload: bytes) -> None:
        self._payload = payload
        self._cols, self._height, styles, links = _PAGE_HEAD.unpack_from(payload)
        at = _PAGE_HEAD.size + styles * _STYLE_ENTRY.size
        self._styles: dict[int, bytes] = dict(_STYLE_ENTRY.iter_unpack(payload[_PAGE_HEAD.size : at]))
        self._links: dict[int, str] = {}
        for _ in range(links):
            number = int.from_bytes(payload[at : at + 2], "little")
            self._links[number], at = _link(payload, at + 2)
        self._rows_at = at
        self._looks: dict[int, tuple[str, str, bool]] = {}

    def rows(self) -> list[Row]:
        payload, at, stored = self._payload, self._rows_at, []
        for _ in range(self._height):
            flags, count = _ROW_HEAD.unpack_from(payload, at)
            size = 1 << (flags >> 4 & 3)
            start, at = at + _ROW_HEAD.size, at + _ROW_HEAD.size + count * size
            # The flag outlives an erasure, which leaves the row short.
            stored.append((payload[start:at], size, bool(flags & 1) and count == self._cols))
        marks = self._marks(at)

        usual = {
            number: cells
            for number, (cells, size, _) in enumerate(stored)
            if size == 4 and not cells[::4].translate(None, _TEXT_ALONE)
        }
        drawn = dict(zip(usual, self._only_styled(usual.values()), strict=True)) if usual else {}

        rows = []
        for number, (cells, size, wraps) in enumerate(stored):
            if number in drawn:
                drawing = drawn[number]
            elif size > 2:
                drawing = self._styled(cells, size, wraps, marks.get(number))
            else:
                drawing = cells.decode("latin-1" if size == 1 else "utf-16-le")
            if not wraps:
                rows.append((skip_empty(drawing), BREAK))
            else:
                gave_way = size == 8 and cells[-3] >> 2 & 3 == 3  # To a wide character, in the last column.
                rows.append((drawing.replace(EMPTY, " "), WIDE_WRAP if gave_way else WRAP))
        return rows

    def _marks(self, at: int) -> dict[int, dict[int, str]]:
        marks: dict[int, dict[int, str]] = {}
        at += 4
        while at < len(self._payload):
            row, col, count = _MARKS_HEAD.unpack_from(self._payload, at)
            at += _MARKS_HEAD.size + 4 * count
            marks.setdefault(row, {})[col] = self._payload[at - 4 * count : at].decode("utf-32-le")
        return marks

    def _styled(self, cells: bytes, size: int, wraps: bool, marks: dict[int, str] | None) -> str:
        """Treats the row as one big integer, so that Python loops over runs and never over cells."""
        ones, code_points, look_bits = _every_cell(size, self._cols)
        packed = int.from_bytes(cells, "little")
        fills = packed >> 1 & ones
        if fills:
            code_points ^= fills * _CODE_POINT
            look_bits |= fills
        letters = packed & code_points
        looks = (packed ^ letters) & look_bits
        letters >>= _CONTENT_AT
        if size == 8:
            letters |= packed >> _SPACER_AT & ones
        text = utf_32_le_decode(letters.to_bytes(len(cells), "little"))[0][:: size // 4]

        # Runs are taken from the right: the highest bit of `changes` is in the first cell of the last one.
        bits, end, parts = 8 * size, len(text), [PLAIN]
        changes = (looks ^ looks << bits) & (1 << bits * end) - 1
        while end:
            start = max(changes.bit_length() - 1, 0) // bits
            look = looks >> bits * start & (1 << bits) - 1
            before, after, filled = self._looks.get(look) or self._learn(look)
            if filled and not wraps:
                run = erased(end - start)
            elif marks:
                run = "".join([text[col] + marks.get(col, "") for col in range(start, end)])
            else:
                run = text[start:end]
            parts.append(f"{before}{run}{after}")
            changes &= (1 << bits * start) - 1
            end = start
        return "".join(reversed(parts)).replace(_SPACER, "")

    def _only_styled(self, rows: Iterable[bytes]) -> list[str]:
        """The usual rows, all at once: only the top byte tells their cells' looks apart."""
        cells = bytearray(_ROW_END).join([*rows, b""])
        styles = cells[3::4]
        cells[3::4] = bytes(len(styles))
        letters = int.from_bytes(cells, "little") >> _CONTENT_AT
        text = utf_32_le_decode(letters.to_bytes(len(cells), "little"))[0]
        packed = int.from_bytes(styles, "big")
        changes = (packed ^ packed >> 8).to_bytes(len(styles), "big").translate(_IS_SET)
        ends = list(accumulate(map(len, changes.replace(b"\1", b"\1\0").split(b"\1"))))
        starts = [0, *ends[:-1]]
        tops = [styles[start] for start in starts]
        pens = {top: self._learn(top << 24)[0] for top in set(tops)}
        runs = [pens[top] + text[start:end] for top, start, end in zip(tops, starts, ends, strict=True)]
        return "".join(runs).split("\n")[:-1]

    def _learn(self, cell: int) -> tuple[str, str, bool]:
        """What goes before and after a run of cells that look like this, and whether they are fill."""
        if cell & _FILL:
            content = (cell >> _CONTENT_AT & 0xFFFFFF).to_bytes(3, "little")
            found = f"\x1b[0;{_colour(40, content if cell & _RGB else content[:1])}m", "", True
        else:
            style = self._styles.get(cell >> _STYLE_AT & 0xFFFF)
            link = self._links.get(cell >> _LINK_AT, "")
            found = (f"\x1b[{_pen(style)}m" if style else PLAIN) + link, END_LINK if link else "", False
        self._looks[cell] = found
        return found
