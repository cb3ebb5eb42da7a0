"""Decides each sequence that isn't ordinary: who sees it, what it sets, what it is answered.

A sequence that nothing here names is dropped, for the engine and the viewers alike.
"""

import re
from typing import NamedTuple

from callboard.terminal.screen import queries
from callboard.terminal.screen.grid import ALTERNATE_SCREEN, GRID_MODES, INSERT, NEWLINE, Grid
from callboard.terminal.screen.settings import (
    INPUT_MODES,
    KEYPAD,
    KITTY_DEPTH,
    THEME_REPORTS,
    TITLE_DEPTH,
    Settings,
    paint_colour,
    paint_title,
)
from callboard.terminal.screen.stream import MAX_CSI, ORDINARY, Piece, Sequence, last_character
from callboard.terminal.screen.theme import Theme, format_colour, parse_colour

MAX_TITLE = 1024
MAX_LINK = 2000  # Ghostty ignores a longer one.

_CSI = re.compile(rb"([<=>?]?)([0-9;]*)([ -/]*)")
_SAVE_CURSOR = 1048
_ACROSS = frozenset("CDGIPXZ@`a")
_DOWN = frozenset("ABEFLMSTde")
# For the viewers alone: icon name, folder, notifications, progress, copying and shell integration.
# Prompt marks would make Ghostty move the cursor and clear rows, which xterm.js doesn't.
_FOR_VIEWERS = re.compile(rb"(?:1|7|133|633);|777;notify;|9;(?:4;|(?!\d+(?:;|$)))|52;\w*;[\w+/=]*$")
_SOFT_RESET = "\x1b[?25h\x1b[?6l\x1b[?7h\x1b[?45l\x1b[?2026l\x1b[4l\x1b[r\x1b[m\x1b(B\x1b)B\x0f\x1b7"


class Output(NamedTuple):
    shown: bytes  # For viewers. It holds no query, and ends between sequences and between characters.
    replies: bytes  # For the program, in the order asked.
    reports: list[bytes]  # The bodies of OSC 7501 reports.


class Controls:
    """The part of `Screen` that acts on a program's output. `size` is columns and rows."""

    def __init__(self, grid: Grid, settings: Settings, theme: Theme, size: tuple[int, int]) -> None:
        self.grid, self.settings, self.theme, self.size = grid, settings, theme, size
        self.last_drawn = b""  # The end of what the engine last got, for REP.
        self._shown: list[bytes] = []
        self._replies: list[str] = []
        self._reports: list[bytes] = []

    def _apply(self, pieces: list[Piece]) -> Output:
        for piece in pieces:
            if isinstance(piece, bytes):
                self.grid.write(piece)
                self._shown.append(piece)
                self.last_drawn = piece[-MAX_CSI:] or self.last_drawn
            elif piece.kind == "csi":
                self._csi(piece)
            elif piece.kind == "osc":
                self._osc(piece)
            elif piece.kind == "dcs":
                self._replies.append(queries.answer_dcs(piece.body, self.grid, self.settings))
            else:
                self._escape((piece.body + piece.end).decode())
        output = Output(b"".join(self._shown), "".join(self._replies).encode(), self._reports)
        self._shown, self._replies, self._reports = [], [], []
        return output

    def _draw(self, sequence: str) -> None:
        self.last_drawn = b""
        self.grid.write(sequence.encode())
        self._show(sequence)

    def _show(self, sequence: str) -> None:
        self._shown.append(sequence.encode())

    def _escape(self, name: str) -> None:
        if name in ("=", ">"):
            self.settings.set_mode(KEYPAD, name == "=")
            self._show(f"\x1b{name}")
        elif name == "c":
            self.settings.reset()
            self._draw("\x1bc\x1b[?25h")  # xterm.js would leave a hidden cursor hidden.
        elif name == "Z":
            self._replies.append(queries.PRIMARY_ATTRIBUTES)

    def _csi(self, sequence: Sequence) -> None:
        whole = b"\x1b[" + sequence.body + sequence.end
        if ORDINARY.fullmatch(whole):  # It had a control character inside.
            self._draw(whole.decode())
            return
        if not (parts := _CSI.fullmatch(sequence.body)):
            return
        name = (parts[1] + parts[3] + sequence.end).decode()
        numbers = [min(int(number or 0), 0xFFFF) for number in parts[2].split(b";")]
        first, second = [*numbers, 0][:2]
        cols, rows = self.size
        match name:
            case "?h" | "?l":
                for number in numbers:
                    self._private_mode(number, name[1])
            case "h" | "l":
                self._draw("".join(f"\x1b[{mode}{name}" for mode in numbers if mode in (INSERT, NEWLINE)))
            case _ if name in _ACROSS or name in _DOWN:
                # More than a screenful changes nothing, and emulators loop on the count.
                self._draw(f"\x1b[{min(first or 1, cols if name in _ACROSS else rows)}{name}")
            case "b":
                self._repeat(min(first or 1, cols))
            case "H" | "f" | "r":
                self._draw(f"\x1b[{min(first, 9999)};{min(second, 9999)}{name}")
            case "J" | "?J" if first == 1 and self.grid.cursor == (rows - 1, cols - 1):
                self._draw("\x1b[2J")  # The same thing, without the exception that xterm.js would throw.
            case "J" | "K" | "?J" | "?K" if first <= (3 if name == "J" else 2):
                self._draw(f"\x1b[{first}{name[-1]}")
            case ">u" | "<u" | "=u":
                self._kitty_keyboard(name[0], first, second)
            case ">m" if first == 4 or not parts[2]:
                self.settings.modify_other_keys = min(second, 3)
                self._show(whole.decode())
            case " q" if first <= 6:
                self.settings.cursor_shape = first
                self._show(f"\x1b[{first} q")
            case "!p":
                self._soft_reset()
            case "t" if first in (22, 23) and second in (0, 2):
                self._title_stack(push=first == 22)
            case _:
                self._replies.append(
                    queries.answer_csi(name, first, self.grid, self.settings, self.theme, self.size)
                )

    def _repeat(self, count: int) -> None:
        """Starts with the character itself, which a viewer that has just attached didn't see arrive."""
        if letter := last_character(self.last_drawn):
            self._draw(letter + (f"\x1b[{count - 1}b" if count > 1 else ""))

    def _private_mode(self, number: int, letter: str) -> None:
        sequence = f"\x1b[?{number}{letter}"
        if number in INPUT_MODES:
            self.settings.set_mode(number, letter == "h")
            if number != THEME_REPORTS:
                self._show(sequence)
        elif number in ALTERNATE_SCREEN:
            self._switch_screen(sequence)
        elif number in GRID_MODES or number == _SAVE_CURSOR:
            self._draw(sequence)

    def _switch_screen(self, sequence: str) -> None:
        """Carries the scroll region across for xterm.js, which keeps one for each screen."""
        if sequence.endswith("h") and self.grid.alternate:
            return  # Ghostty would clear the screen, and xterm.js wouldn't.
        top, bottom = self.grid.margins
        if (top, bottom) == (0, self.size[1] - 1):
            self._draw(sequence)
            return
        row, col = self.grid.cursor
        self._show(f"\x1b[r\x1b[{row + 1};{col + 1}H")
        self._draw(sequence)
        row, col = self.grid.cursor
        row = max(row - top, 0) if self.grid.mode(6) else row
        self._draw(f"\x1b[{top + 1};{bottom + 1}r\x1b[{row + 1};{col + 1}H")

    def _kitty_keyboard(self, action: str, number: int, how: int) -> None:
        stack, flags = self.settings.kitty[self.grid.alternate], number & 0b11111
        if action == ">":
            stack[:] = [*stack[-KITTY_DEPTH:], flags]
            self._show(f"\x1b[>{flags}u")
        elif action == "<":
            count = min(number or 1, KITTY_DEPTH)
            stack[:] = stack[:-count] if len(stack) > count + 1 else [0]
            self._show(f"\x1b[<{count}u")
        elif how <= 3:
            stack[-1] = (flags, flags, stack[-1] | flags, stack[-1] & ~flags)[how]
            self._show(f"\x1b[={stack[-1]};1u")

    def _soft_reset(self) -> None:
        """Spelled out for the engines, which don't agree with xterm.js on what DECSTR covers."""
        row, col = self.grid.cursor
        self.grid.write(f"{_SOFT_RESET}\x1b[{row + 1};{col + 1}H".encode())
        self.settings.soft_reset()
        self._show("\x1b[!p")

    def _title_stack(self, *, push: bool) -> None:
        """Kept here, because a viewer that attaches later has no stack to pop from."""
        titles = self.settings.pushed_titles
        if push:
            titles[:] = [*titles, self.settings.title][-TITLE_DEPTH:]
        elif titles:
            self.settings.title = titles.pop()
            self._show(paint_title(self.settings.title))

    def _osc(self, sequence: Sequence) -> None:
        command, _, rest = sequence.body.decode().partition(";")
        end = sequence.end.decode()
        match command:
            case "7501" if rest == "?":
                self._replies.append(f"\x1b]7501;?{end}")
            case "7501":
                self._reports.append(rest.encode())
            case "0" | "2":
                self.settings.title = rest[:MAX_TITLE]
                self._show(f"\x1b]{command};{self.settings.title}{end}")
            case "8" if ";" in rest:
                self._draw(f"\x1b]8;{rest if len(sequence.body) <= MAX_LINK + 3 else ';'}{end}")
            case "4":
                fields = rest.split(";")
                for index, spec in zip(fields[::2], fields[1::2], strict=False):
                    if slot := _palette_slot(index):
                        self._colour(slot, spec, end)
            case "10" | "11" | "12":  # Further values go to the slots that follow.
                for number, spec in zip(range(int(command), 13), rest.split(";"), strict=False):
                    self._colour(str(number), spec, end)
            case "104" if not rest:
                self._reset_colours([slot for slot in self.settings.colours if slot.startswith("4;")])
            case "104":
                self._reset_colours([_palette_slot(index) for index in rest.split(";")])
            case "110" | "111" | "112":
                self._reset_colours([command[1:]])
            case _ if _FOR_VIEWERS.match(sequence.body):
                self._show(f"\x1b]{sequence.body.decode()}{end}")

    def _colour(self, slot: str, spec: str, end: str) -> None:
        if spec == "?":
            colour = self.settings.colours.get(slot) or self.theme.colour(slot)
            self._replies.append(f"\x1b]{slot};{format_colour(colour)}{end}")
        elif rgb := parse_colour(spec):
            self.settings.colours[slot] = rgb
            self._show(paint_colour(slot, rgb))

    def _reset_colours(self, slots: list[str]) -> None:
        for slot in slots:
            if self.settings.colours.get(slot):
                self.settings.colours[slot] = None
                self._show(paint_colour(slot, None))


def _palette_slot(index: str) -> str:
    return f"4;{int(index)}" if re.fullmatch("[0-9]{1,3}", index) and int(index) < 256 else ""
