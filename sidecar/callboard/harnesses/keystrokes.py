"""A key as a harness's settings name it, and what a terminal sends for it."""

from typing import NamedTuple

SHIFT, ALT, CTRL, SUPER = 1, 2, 4, 8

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
        held = f";{self.modifiers + 1}" if self.modifiers else ""
        if self.name in _LETTERS:
            return f"\x1b[{held and '1'}{held}{_LETTERS[self.name]}"
        if self.name in _NUMBERS:
            return f"\x1b[{_NUMBERS[self.name]}{held}~"
        if self.name in _CODES:
            return f"\x1b[{_CODES[self.name]};{self.modifiers + 1}u"
        if len(character := _CHARACTERS.get(self.name, self.name)) != 1:
            return ""
        return f"\x1b[{ord(character)}{held}u" if held else character
