"""What an engine holds, in a form that is the same for both, and the VT that draws it again."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from callboard.terminal.screen.cells import PLAIN, parse, text_length, width

# How a row leads to the next. A terminal marks a soft wrap only when a character overflows, so we let
# a blank overflow and draw over it. A wide one does it where the last cell was too narrow to use.
BREAK = "\r\n"
WRAP = " \r"
WIDE_WRAP = "\u3000\r"

# VT that draws a row from its first column and leaves the pen plain, and one of the three above.
Row = tuple[str, str]

# The pen, the character sets, origin mode and the cursor, all as at the start.
_NEUTRAL = f"{PLAIN}\x1b(B\x1b)B\x0f\x1b[?6l\x1b[H"
_SKIP = re.compile(r"\x1b\[(\d*)C")
_SEQUENCE = re.compile(r"\x1b\[[0-9;:]*[mX]|\x1b\]8;[^\x1b]*\x1b\\")


class Cursor(NamedTuple):
    row: int = 0
    col: int = 0
    pen: str = "0"  # SGR parameters.
    pending_wrap: bool = False
    origin: bool = False
    charsets: str = "BB"  # G0 and G1, by the letters that designate them.
    shifted: bool = False  # G1 is in use.


@dataclass
class Buffer:
    rows: list[Row]  # The scrollback, then the screen.
    cursor: Cursor
    saved: Cursor | None


@dataclass
class Picture:
    cols: int
    rows: int
    primary: Buffer
    alternate: Buffer | None  # Only while it is showing.
    margins: tuple[int, int]
    tab_stops: list[int]
    link: str  # The OSC 8 that is open, if any.


def paint(picture: Picture, *, primary_keyboard: str = "", alternate_keyboard: str = "") -> str:
    """Draws `picture` on a terminal of its size that has just been reset."""
    showing = picture.alternate or picture.primary
    parts = [_tab_stops(picture), _rows(picture.primary, picture.rows), primary_keyboard]
    if picture.alternate:
        # Switching saves the primary screen's cursor, which is where the program's exit will put it.
        parts.append(_place(picture, picture.primary, picture.primary.saved or picture.primary.cursor, 0))
        parts += (
            "\x1b[?1049h",
            _NEUTRAL,
            "\x1b[2J",
            _rows(picture.alternate, picture.rows),
            alternate_keyboard,
        )
    if showing.saved:
        parts += (_place(picture, showing, showing.saved, 0), "\x1b7", _NEUTRAL)
    top, bottom = picture.margins
    if (top, bottom) != (0, picture.rows - 1):
        parts.append(f"\x1b[{top + 1};{bottom + 1}r")
    parts += (_place(picture, showing, showing.cursor, top), picture.link)
    return "".join(parts)


def open_link(uri: str, link_id: str = "") -> str:
    return f"\x1b]8;{'id=' + link_id if link_id else ''};{uri}\x1b\\"


def plain_text(rows: list[Row]) -> list[str]:
    if not rows:
        return []
    text = _SEQUENCE.sub("", "\n".join(drawing for drawing, _ in rows))
    return [line.rstrip(" ") for line in _SKIP.sub(lambda skip: " " * int(skip[1] or 1), text).split("\n")]


def _rows(buffer: Buffer, height: int) -> str:
    rows = list(buffer.rows)
    # In a viewer that has yet to grow to its size, empty rows at the end would push the text out of sight.
    while len(buffer.rows) == height and len(rows) > 1 and not rows[-1][0] and rows[-2][1] == BREAK:
        rows.pop()
    drawn = [
        drawing + (ending if ending != WIDE_WRAP or _starts_wide(following) else BREAK)
        for (drawing, ending), (following, _) in pairwise(rows)
    ]
    return "".join(drawn) + rows[-1][0]


def _starts_wide(drawing: str) -> bool:
    """False once the character that wrapped has been erased, or moved away."""
    return width(_SEQUENCE.sub("", drawing)[:1] or " ") == 2


def _tab_stops(picture: Picture) -> str:
    if [stop for stop in picture.tab_stops if stop] == list(range(8, picture.cols, 8)):
        return ""
    return "\x1b[3g" + "".join(f"\x1b[{stop + 1}G\x1bH" for stop in picture.tab_stops) + "\r"


def _place(picture: Picture, buffer: Buffer, cursor: Cursor, top: int) -> str:
    line = max(cursor.row - top if cursor.origin else cursor.row, 0) + 1
    parts = ["\x1b[?6h" if cursor.origin else "", f"\x1b[{line};{cursor.col + 1}H"]
    if cursor.pending_wrap and cursor.col == picture.cols - 1 and cursor.row < picture.rows:
        # No sequence asks for a pending wrap. Only drawing the last cell leaves one.
        drawing = buffer.rows[cursor.row - picture.rows][0]
        parts.append(f"\r{drawing}" if text_length(parse(drawing)) == picture.cols else "")
    parts.append(f"\x1b[{cursor.pen}m")
    if cursor.charsets != "BB" or cursor.shifted:
        parts.append(f"\x1b({cursor.charsets[0]}\x1b){cursor.charsets[1]}" + "\x0e" * cursor.shifted)
    return "".join(parts)
