"""The portable engine: pyte, which is pure Python and far slower than Ghostty.

The filter lets only a small, regular set of sequences through, so one pattern parses them. pyte's own
parser is slower, and prints or chokes on several of them.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from operator import itemgetter
from typing import Self

import msgspec

from callboard.terminal.screen import pen as pens
from callboard.terminal.screen.cells import EMPTY, StyledCell
from callboard.terminal.screen.grid import ALTERNATE_SCREEN, paint_modes
from callboard.terminal.screen.picture import Buffer, Picture, Row, paint
from callboard.terminal.screen.pyte_screen import PatchedScreen, Sheet

_TOKEN = re.compile(
    r"([^\x00-\x1f]+) | \x1b\[ (\??) ([0-9;:]*) ([@-~]) | \x1b\]8; ([^\x07\x1b]*) (?:\x07|\x1b\\)"
    r"| (\x1b[()]?. | [\b-\x0f])",
    re.VERBOSE,
)
_PRIVATE = 5  # pyte keeps private modes beside the others, shifted left by this.

_PLAIN: dict[str, Callable[[PatchedScreen], None]] = {
    "\b": PatchedScreen.backspace,
    "\t": lambda screen: screen.tab_by(1),
    "\r": PatchedScreen.carriage_return,
    **dict.fromkeys("\n\v\f", PatchedScreen.linefeed),
    "\x0e": PatchedScreen.shift_out,
    "\x0f": PatchedScreen.shift_in,
    "\x1b7": PatchedScreen.save_cursor,
    "\x1b8": PatchedScreen.restore_cursor,
    "\x1bD": PatchedScreen.index,
    "\x1bH": PatchedScreen.set_tab_stop,
    "\x1bM": PatchedScreen.reverse_index,
    "\x1bc": PatchedScreen.reset,
}
_CSI: dict[str, Callable[..., None]] = {
    "@": PatchedScreen.insert_characters,
    "A": PatchedScreen.cursor_up,
    **dict.fromkeys("Be", PatchedScreen.cursor_down),
    **dict.fromkeys("Ca", PatchedScreen.cursor_forward),
    "D": PatchedScreen.cursor_back,
    "E": PatchedScreen.cursor_down1,
    "F": PatchedScreen.cursor_up1,
    **dict.fromkeys("G`", PatchedScreen.cursor_to_column),
    **dict.fromkeys("Hf", PatchedScreen.cursor_position),
    "I": lambda screen, count: screen.tab_by(count or 1),
    "J": PatchedScreen.erase_in_display,
    "K": PatchedScreen.erase_in_line,
    "L": PatchedScreen.insert_lines,
    "M": PatchedScreen.delete_lines,
    "P": PatchedScreen.delete_characters,
    "S": lambda screen, count: screen.scroll(screen.region[0], count or 1),
    "T": lambda screen, count: screen.scroll(screen.region[0], -(count or 1)),
    "X": PatchedScreen.erase_characters,
    "Z": lambda screen, count: screen.tab_by(-(count or 1)),
    "b": lambda screen, count: screen.repeat(count or 1),
    "d": PatchedScreen.cursor_to_line,
    "g": PatchedScreen.clear_tab_stop,
    "h": PatchedScreen.set_mode,
    "l": PatchedScreen.reset_mode,
    "r": PatchedScreen.set_margins,
    "s": lambda screen, _: screen.save_cursor(),
    "u": lambda screen, _: screen.restore_cursor(),
}
# pyte marks a pending wrap by a cursor beyond the last column. Anything but these cancels it.
_KEEPS_PENDING_WRAP = frozenset({*"IJKSTbghlrs\t\x0e\x0f", "\x1b7", "\x1bH"})


class PyteGrid:
    version = "1"  # Of `dump`, which holds nothing of pyte's own.

    def __init__(self, cols: int, rows: int, scrollback: int) -> None:
        self._scrollback = scrollback
        self._screen = PatchedScreen(cols, rows, scrollback)

    def write(self, data: bytes) -> None:
        screen = self._screen
        for text, private, numbers, final, link, plain in _TOKEN.findall(data.decode()):
            if text:
                screen.draw(text)
            elif final == "m":
                screen.use(pens.changed(screen.pen, numbers), screen.link)
            elif link:
                screen.use(screen.pen, f"\x1b]8;{link}\x1b\\" if link.partition(";")[2] else "")
            elif private:
                self._private_mode(int(numbers), final == "h")
            elif plain[1:2] in ("(", ")"):
                g0, g1 = screen.designated[0], screen.designated[1]
                screen.designated = plain[2] + g1 if plain[1] == "(" else g0 + plain[2]
            else:
                if (final or plain) not in _KEEPS_PENDING_WRAP:
                    screen.ensure_hbounds()
                if final:
                    _CSI[final](screen, *(int(number or 0) for number in numbers.split(";")))
                elif plain == "\x1bE":
                    screen.carriage_return()
                    screen.index()
                else:
                    _PLAIN[plain](screen)

    def _private_mode(self, number: int, on: bool) -> None:
        screen, saves = self._screen, number in (1048, 1049)
        if saves and on:
            screen.save_cursor()
        if number in ALTERNATE_SCREEN:
            screen.switch(alternate=on)
        elif not saves:
            (screen.set_mode if on else screen.reset_mode)(number, private=True)
        if saves and not on:
            screen.restore_cursor()

    def redraw(self, picture: Picture) -> None:
        """Only the screen is parsed again. The scrollback is kept as it comes."""
        history, visible = picture.primary.rows[: -picture.rows], picture.primary.rows[-picture.rows :]
        drawing = paint(replace(picture, primary=replace(picture.primary, rows=visible))) + paint_modes(self)
        self._screen = PatchedScreen(picture.cols, picture.rows, self._scrollback)
        self.write(drawing.encode())
        self._screen.history.extend(history)

    @property
    def cursor(self) -> tuple[int, int]:
        return self._screen.where()[:2]

    @property
    def alternate(self) -> bool:
        return self._screen.sheet is not self._screen.primary

    @property
    def margins(self) -> tuple[int, int]:
        return self._screen.region

    @property
    def pen(self) -> str:
        return pens.parameters(self._screen.pen)

    def mode(self, number: int, *, ansi: bool = False) -> bool:
        return (number if ansi else number << _PRIVATE) in self._screen.mode

    def lines(self, top: int = 0) -> list[str]:
        screen = self._screen
        rows = (screen.buffer[number].cells(screen.columns) for number in range(top, screen.lines))
        return [_text(map(itemgetter(0), cells)) for cells in rows]

    def typed(self, row: int) -> str:
        cells = self._screen.buffer[row].cells(self._screen.columns)
        return _text(" " if pens.is_dim(look.sgr[2:-1]) else letter for letter, look in cells)

    def styled(self, row: int) -> list[StyledCell]:
        styled = []
        for letter, look in self._screen.buffer[row].cells(self._screen.columns):
            pen = pens.changed(pens.Pen(), look.sgr[2:-1])
            styled.append(StyledCell(letter.replace(EMPTY, " "), "1" in pen.attributes, pen.background))
        return styled + [StyledCell(" ", False, "")] * (self._screen.columns - len(styled))

    def picture(self) -> Picture:
        picture = self._visible()
        picture.primary.rows[:0] = self._screen.history
        return picture

    def _visible(self) -> Picture:
        screen = self._screen

        def buffer(sheet: Sheet) -> Buffer:
            rows = [sheet.lines[number].drawn(screen.columns) for number in range(screen.lines)]
            return Buffer(rows, screen.where() if sheet is screen.sheet else sheet.left_at, sheet.saved)

        alternate = buffer(screen.sheet) if self.alternate else None
        stops = sorted(stop for stop in screen.tabstops if stop < screen.columns)
        return Picture(
            screen.columns, screen.lines, buffer(screen.primary), alternate, screen.region, stops, screen.link
        )

    def dump(self) -> memoryview:
        drawing = paint(self._visible()) + paint_modes(self)
        return memoryview(msgspec.msgpack.encode((list(self._screen.history), drawing)))

    @classmethod
    def load(cls, dumped: memoryview, cols: int, rows: int, scrollback: int) -> Self:
        try:
            history, drawing = msgspec.msgpack.decode(dumped, type=tuple[list[Row], str])
        except msgspec.DecodeError as error:
            raise ValueError(f"pyte can't read the saved screen: {error}") from error
        grid = cls(cols, rows, scrollback)
        grid.write(drawing.encode())
        grid._screen.history.extend(history)
        return grid

    def pack(self) -> None:
        """Nothing to give back: the scrollback is already a short string a row."""

    def tidy(self) -> None:
        """Loading leaves nothing behind."""

    def close(self) -> None:
        self._screen.reset()


def _text(letters: Iterable[str]) -> str:
    return "".join(letters).replace(EMPTY, " ").rstrip(" ")
