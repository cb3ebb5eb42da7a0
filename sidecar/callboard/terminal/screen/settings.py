"""What a program has set that doesn't touch the cells. We keep it, so it is the same with either engine."""

import msgspec

from callboard.terminal.screen.theme import Rgb, format_colour

MOUSE_TRACKING = frozenset({9, 1000, 1002, 1003})
MOUSE_ENCODINGS = frozenset({1006, 1016})
KEYPAD = 66
THEME_REPORTS = 2031  # Ours to honour: if viewers saw it, each would send a report of its own.
INPUT_MODES = frozenset({1, KEYPAD, 1004, 2004, THEME_REPORTS}) | MOUSE_TRACKING | MOUSE_ENCODINGS

KITTY_DEPTH = 16
TITLE_DEPTH = 10


class Settings(msgspec.Struct):
    modes: set[int] = set()
    # A stack of kitty keyboard flags for each of the primary and alternate screens. The last is in force.
    kitty: tuple[list[int], list[int]] = msgspec.field(default_factory=lambda: ([0], [0]))
    modify_other_keys: int = 0
    cursor_shape: int = 0
    title: str = ""
    pushed_titles: list[str] = []
    # By OSC slot. None was changed and then reset, which a viewer that fell behind may have missed.
    colours: dict[str, Rgb | None] = {}

    def set_mode(self, number: int, on: bool) -> None:
        for rivals in (MOUSE_TRACKING, MOUSE_ENCODINGS):
            if number in rivals:
                self.modes -= rivals
        if on:
            self.modes.add(number)
        else:
            self.modes.discard(number)

    def soft_reset(self) -> None:
        """As much as xterm.js resets for DECSTR."""
        self.modes &= MOUSE_TRACKING | MOUSE_ENCODINGS
        self.kitty = ([0], [0])
        self.cursor_shape = 0

    def reset(self) -> None:
        self.soft_reset()
        self.modes.clear()
        self.modify_other_keys = 0

    def paint_keyboard(self, *, alternate: bool) -> str:
        base, *pushed = self.kitty[alternate]
        return (f"\x1b[={base};1u" if base else "") + "".join(f"\x1b[>{flags}u" for flags in pushed)

    def paint(self) -> str:
        """For a viewer that has just been reset. The keyboard stacks go with their screens."""
        parts = [
            "\x1b=" if mode == KEYPAD else f"\x1b[?{mode}h" for mode in sorted(self.modes - {THEME_REPORTS})
        ]
        if self.modify_other_keys:
            parts.append(f"\x1b[>4;{self.modify_other_keys}m")
        if self.cursor_shape:
            parts.append(f"\x1b[{self.cursor_shape} q")
        parts += (paint_colour(slot, rgb) for slot, rgb in self.colours.items())
        parts.append(paint_title(self.title))
        return "".join(parts)

    def paint_private(self) -> str:
        """What only another `Screen` should be told."""
        reports = f"\x1b[?{THEME_REPORTS}h" if THEME_REPORTS in self.modes else ""
        titles = "".join(paint_title(title) + "\x1b[22t" for title in self.pushed_titles)
        return reports + titles + paint_title(self.title)


def paint_title(title: str) -> str:
    return f"\x1b]2;{title}\x1b\\"


def paint_colour(slot: str, rgb: Rgb | None) -> str:
    if rgb:
        return f"\x1b]{slot};{format_colour(rgb)}\x1b\\"
    return f"\x1b]10{slot}\x1b\\" if slot.startswith("4;") else f"\x1b]1{slot}\x1b\\"
