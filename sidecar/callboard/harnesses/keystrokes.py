"""A key as a harness's settings name it, and what a terminal sends for it."""

from collections.abc import Mapping
from typing import NamedTuple

from callboard.errors import Refusal

SHIFT, ALT, CTRL, SUPER = 1, 2, 4, 8
# Every harness knows these words. Most have a few more.
MODIFIERS = {"shift": SHIFT, "alt": ALT, "option": ALT, "ctrl": CTRL}

_CHARACTERS = {"enter": "\r", "tab": "\t", "escape": "\x1b", "space": " ", "backspace": "\x7f"}
_LETTERS = {"up": "A", "down": "B", "right": "C", "left": "D", "end": "F", "home": "H"}
_NUMBERS = {"insert": 2, "delete": 3, "pageup": 5, "pagedown": 6} | {
    f"f{key}": number for key, number in enumerate((11, 12, 13, 14, 15, 17, 18, 19, 20, 21, 23, 24), 1)
}
# F13 to F24 have only codes of the kitty keyboard protocol.
_CODES = {f"f{key}": 57363 + key for key in range(13, 25)}


class Keystroke(NamedTuple):
    name: str
    modifiers: int = 0

    @property
    def sequence(self) -> str:
        """With modifiers it is in kitty's form, since the older one has no Ctrl+Enter. Empty if unknown."""
        extra = f";{self.modifiers + 1}" if self.modifiers else ""
        if self.name in _LETTERS:
            return f"\x1b[{extra and '1'}{extra}{_LETTERS[self.name]}"
        if self.name in _NUMBERS:
            return f"\x1b[{_NUMBERS[self.name]}{extra}~"
        if self.name in _CODES:
            return f"\x1b[{_CODES[self.name]};{self.modifiers + 1}u"
        if len(character := _CHARACTERS.get(self.name, self.name)) != 1:
            return ""
        return f"\x1b[{ord(character)}{extra}u" if extra else character


def parse(
    written: str, modifiers: Mapping[str, int], aliases: Mapping[str, str], joiner: str = "+"
) -> Keystroke:
    """A modifier that is not known stays in the name, so that key has no sequence."""
    name, pressed = written.lower(), 0
    while (first := name.partition(joiner))[1] and first[0] in modifiers:
        name, pressed = first[2], pressed | modifiers[first[0]]
    return Keystroke(aliases.get(name, name), pressed)


def no_key(action: str, file: object) -> Refusal:
    cure = "Give it a key of its own there, and relaunch the session."
    return Refusal("unsupported", f"No key that can be sent does {action} in {file}. {cure}")
