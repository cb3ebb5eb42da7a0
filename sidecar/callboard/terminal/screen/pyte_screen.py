"""pyte's screen, patched where it differs from xterm.js.

Added: the alternate screen, scrollback, scrolling by count, soft wraps and links. Replaced: drawing,
which dropped text after an emoji, and whatever mistook a cursor outside the scroll region.
"""

import re
from collections import defaultdict, deque
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import repeat
from operator import itemgetter
from typing import Any

import pyte
from pyte import charsets, modes

from callboard.terminal.screen import pen as pens
from callboard.terminal.screen.cells import BLANK, EMPTY, PLAIN, TAIL, Cell, Look, draw, width
from callboard.terminal.screen.picture import BREAK, WIDE_WRAP, WRAP, Cursor, Row

MAX_MARKS = 32  # Code points in one cell.

_LINE_DRAWING = {code: charsets.VT100_MAP[code] for code in range(0x60, 0x7F)}
_CHARSETS = {"0": _LINE_DRAWING, "A": {ord("#"): "£"}}
_ASCII_OR_ONE = re.compile(r"[ -~]+|.", re.DOTALL)


class Line(dict[int, Cell]):
    """A sparse row, as pyte wants it. pyte moves cells without looking inside, so they can be our own."""

    ending = BREAK

    def __missing__(self, col: int) -> Cell:
        return BLANK

    def cells(self, cols: int) -> list[Cell]:
        """With what is left of half-overwritten wide characters blanked."""
        used = cols if self.ending != BREAK else min(cols, max(self, default=0) + 1)
        cells = list(map(self.get, range(used), repeat(BLANK)))
        letters = list(map(itemgetter(0), cells))
        if TAIL in letters or not "".join(letters).isascii():
            wide = [letter > "\u10ff" and width(letter[0]) == 2 for letter in letters]
            for col, (after_wide, letter) in enumerate(zip([False, *wide], [*letters, EMPTY], strict=True)):
                if after_wide != (letter == TAIL):
                    cells[col - after_wide] = (EMPTY, cells[col - after_wide][1])
        return cells

    def drawn(self, cols: int) -> Row:
        ending = WRAP if self.ending == WIDE_WRAP and self[cols - 1][0] != EMPTY else self.ending
        return draw(self.cells(cols - (ending == WIDE_WRAP)), wraps=ending != BREAK), ending


@dataclass
class Sheet:
    """The primary or the alternate screen."""

    lines: defaultdict[int, Line] = field(default_factory=lambda: defaultdict(Line))
    saved: Cursor | None = None
    left_at: Cursor = field(default_factory=Cursor)  # Where the cursor was when the other one took over.


class _Cells(dict[str, Cell]):
    """One object for all the cells that have the same letter and look."""

    def __init__(self, look: Look) -> None:
        self.look = look

    def __missing__(self, letter: str) -> Cell:
        cell = (letter, self.look)
        if letter.isascii():
            self[letter] = cell
        return cell


@lru_cache(256)
def _ink(pen: pens.Pen, link: str) -> tuple[_Cells, Cell]:
    """The cells that this pen writes, and the one that it erases with."""
    look = Look(f"\x1b[{pens.parameters(pen)}m" if any(pen) else PLAIN, link)
    return _Cells(look), (EMPTY, Look(f"\x1b[0;{pen.background}m")) if pen.background else BLANK


class PatchedScreen(pyte.Screen):
    buffer: Any  # Of our `Line`s and `Cell`s, which pyte handles as it does its own.
    default_char: Any = BLANK

    def __init__(self, cols: int, rows: int, scrollback: int) -> None:
        self.history: deque[Row] = deque(maxlen=scrollback)
        super().__init__(cols, rows)

    def reset(self) -> None:
        super().reset()
        self.history.clear()
        self.primary = self.sheet = Sheet()
        self.buffer = self.sheet.lines
        self.designated = "BB"
        self.last_letter = ""
        self.use(pens.Pen(), "")

    def use(self, pen: pens.Pen, link: str) -> None:
        self.pen, self.link = pen, link
        self._cells, self._eraser = _ink(pen, link)
        self.cursor.attrs = self._eraser  # type: ignore[assignment]

    @property
    def region(self) -> tuple[int, int]:
        return self.margins or (0, self.lines - 1)

    def draw(self, data: str) -> None:
        self.last_letter = data[-1:]
        if table := _CHARSETS.get(self.designated[self.charset]):
            data = data.translate(table)
        for run in _ASCII_OR_ONE.findall(data):
            size = width(run[0])
            if size == 1:
                self._draw_narrow(run)
            elif size == 2:
                self._draw_wide(run)
            else:
                self._draw_mark(run)

    def _draw_narrow(self, text: str) -> None:
        cursor, at = self.cursor, 0
        while at < len(text):
            if cursor.x >= self.columns and not self._wrap(WRAP):
                cursor.x, at = self.columns - 1, len(text) - 1
            part = text[at : at + self.columns - cursor.x]
            if modes.IRM in self.mode:
                self.insert_characters(len(part))
            self.buffer[cursor.y].update(enumerate(map(self._cells.__getitem__, part), cursor.x))
            cursor.x += len(part)
            at += len(part)

    def _draw_wide(self, letter: str) -> None:
        cursor = self.cursor
        if cursor.x == self.columns - 1 and modes.DECAWM in self.mode:
            self.buffer[cursor.y].pop(cursor.x, None)
        room = self.columns - cursor.x
        if self.columns < 2 or (room < 2 and not self._wrap(WIDE_WRAP if room else WRAP)):
            return
        if modes.IRM in self.mode:
            self.insert_characters(2)
        self.buffer[cursor.y].update({cursor.x: self._cells[letter], cursor.x + 1: self._cells[TAIL]})
        cursor.x += 2

    def _draw_mark(self, mark: str) -> None:
        line, col = self.buffer[self.cursor.y], self.cursor.x - 1
        col -= line[col][0] == TAIL
        data, look = line[col]
        if data not in (EMPTY, TAIL) and len(data) < MAX_MARKS:
            line[col] = (data + mark, look)

    def _wrap(self, ending: str) -> bool:
        if modes.DECAWM not in self.mode:
            return False
        self.buffer[self.cursor.y].ending = ending
        self.cursor.x = 0
        self.index()
        return True

    def repeat(self, count: int) -> None:
        self.draw(self.last_letter * count)

    def index(self) -> None:
        top, bottom = self.region
        if self.cursor.y == bottom:
            if top == 0 and self.sheet is self.primary:
                self.history.append(self.buffer[0].drawn(self.columns))
            self.scroll(top, 1)
        else:
            self.cursor.y = min(self.cursor.y + 1, self.lines - 1)

    def reverse_index(self) -> None:
        if self.cursor.y == self.region[0]:
            self.scroll(self.cursor.y, -1)
        else:
            self.cursor.y = max(self.cursor.y - 1, 0)

    def scroll(self, top: int, up: int) -> None:
        """Moves the rows from `top` to the region's end up, or down if `up` is negative."""
        numbers = range(top, self.region[1] + 1)
        lines = [self.buffer[number] for number in numbers]
        fresh = [self._erased_line() for _ in lines[: abs(up)]]
        self.buffer.update(zip(numbers, lines[up:] + fresh if up > 0 else fresh + lines[:up], strict=True))

    def insert_lines(self, count: int | None = None) -> None:
        self.delete_lines(-(count or 1))

    def delete_lines(self, count: int | None = None) -> None:
        top, bottom = self.region
        if top <= self.cursor.y <= bottom:
            self.scroll(self.cursor.y, count or 1)
            self.cursor.x = 0

    def cursor_up(self, count: int | None = None) -> None:
        top = self.region[0]
        self.cursor.y = max(self.cursor.y - (count or 1), top if self.cursor.y >= top else 0)

    def cursor_down(self, count: int | None = None) -> None:
        bottom = self.region[1]
        self.cursor.y = min(
            self.cursor.y + (count or 1), bottom if self.cursor.y <= bottom else self.lines - 1
        )

    def cursor_position(self, line: int | None = None, column: int | None = None) -> None:
        self.cursor_to_line(line)
        self.cursor_to_column(column)

    def cursor_to_line(self, line: int | None = None) -> None:
        self.cursor.y = (line or 1) - 1 + (self.region[0] if modes.DECOM in self.mode else 0)
        self.ensure_vbounds()

    def set_margins(self, top: int | None = None, bottom: int | None = None) -> None:
        top, bottom = top or 1, min(bottom or self.lines, self.lines)
        if top < bottom:
            super().set_margins(top, bottom)

    def tab_by(self, count: int) -> None:
        """Forwards, or backwards if `count` is negative."""
        col, last = self.cursor.x, self.columns - 1
        if count > 0 and col < last:
            self.cursor.x = [*sorted(stop for stop in self.tabstops if col < stop < last), last][:count][-1]
        elif count < 0:
            self.cursor.x = [0, *sorted(stop for stop in self.tabstops if stop < col)][count:][0]

    def erase_in_line(self, how: int = 0, private: bool = False) -> None:
        line = self.buffer[self.cursor.y]
        erased = (range(self.cursor.x, self.columns), range(self.cursor.x + 1), range(self.columns))[how]
        line.update(dict.fromkeys(erased, self._eraser))
        if how != 1 and erased:
            line.ending = BREAK
        if len(erased) == self.columns:
            self._detach_from_above()

    def linefeed(self) -> None:
        if self.cursor.y != self.region[1]:
            self.buffer[self.cursor.y].ending = BREAK
        super().linefeed()

    def _detach_from_above(self) -> None:
        if self.cursor.y:
            self.buffer[self.cursor.y - 1].ending = BREAK
        elif self.history and self.sheet is self.primary:
            self.history[-1] = (self.history[-1][0], BREAK)

    def erase_in_display(self, how: int = 0, *args: Any, **kwargs: Any) -> None:
        if how == 3:
            if self.sheet is self.primary:
                self.history.clear()
            return
        row = self.cursor.y
        for number in (range(row + 1, self.lines), range(row), range(self.lines))[how]:
            self.buffer[number] = self._erased_line()
        self.erase_in_line(how)

    def _erased_line(self) -> Line:
        return Line() if self._eraser == BLANK else Line(dict.fromkeys(range(self.columns), self._eraser))

    def where(self) -> Cursor:
        return Cursor(
            row=self.cursor.y,
            col=min(self.cursor.x, self.columns - 1),
            pen=pens.parameters(self.pen),
            pending_wrap=self.cursor.x >= self.columns,
            origin=modes.DECOM in self.mode,
            charsets=self.designated,
            shifted=bool(self.charset),
        )

    def save_cursor(self) -> None:
        self.sheet.saved = self.where()._replace(pending_wrap=False)

    def restore_cursor(self) -> None:
        saved = self.sheet.saved or Cursor()
        self.cursor.y, self.cursor.x = min(saved.row, self.lines - 1), min(saved.col, self.columns - 1)
        self.designated, self.charset = saved.charsets, int(saved.shifted)
        (self.mode.add if saved.origin else self.mode.discard)(modes.DECOM)
        self.use(pens.changed(pens.Pen(), saved.pen), self.link)

    def switch(self, *, alternate: bool) -> None:
        if alternate == (self.sheet is self.primary):
            self.sheet.left_at = self.where()
            self.sheet = Sheet() if alternate else self.primary
            self.buffer = self.sheet.lines
            if alternate:
                self.erase_in_display(2)
