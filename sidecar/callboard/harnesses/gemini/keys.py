"""The keys that we press, as the user's keybindings.json has them."""

from pathlib import Path

import msgspec

from callboard.harnesses import settings
from callboard.harnesses.js_json import as_shape
from callboard.harnesses.keystrokes import ALT, MODIFIERS, SHIFT, SUPER, Keystroke, no_key, parse

SUBMIT, CONFIRM, CANCEL = "input.submit", "basic.confirm", "basic.cancel"
UP, DOWN = "nav.dialog.up", "nav.dialog.down"

_NEWLINE = "input.newline"
_DEFAULTS = {
    SUBMIT: ["enter"],
    CONFIRM: ["enter"],
    CANCEL: ["escape", "ctrl+["],
    UP: ["up", "k"],
    DOWN: ["down", "j"],
    _NEWLINE: ["ctrl+enter", "cmd+enter", "alt+enter", "shift+enter", "ctrl+j"],
}
# A key that is bound to both of two commands does the one that Gemini checks first.
_CHECKED_EARLIER = {SUBMIT: [_NEWLINE, CANCEL], DOWN: [UP]}
_MODIFIERS = MODIFIERS | {"cmd": SUPER, "meta": SUPER, "opt": ALT}


class _Entry(msgspec.Struct):
    command: str
    key: str | None = None
    keys: list[str] = []


class Keys:
    def __init__(self, path: Path | None = None) -> None:
        """Reads the file, so it blocks."""
        self._path = path
        self._bound = {command: [*map(_parse, keys)] for command, keys in _DEFAULTS.items()}
        # One entry of the wrong shape makes Gemini ignore them all.
        for entry in (path and as_shape(settings.read_any(path), list[_Entry])) or []:
            bound = self._bound.setdefault(entry.command.removeprefix("-"), [])
            for key in map(_parse, filter(None, [entry.key, *entry.keys])):
                is_removed = entry.command.startswith("-")
                bound[:] = [each for each in bound if each != key] if is_removed else [*bound, key]

    def for_command(self, command: str) -> str:
        """Raises a Refusal if no key that we can press does it."""
        taken = {key for other in _CHECKED_EARLIER.get(command, []) for key in self._bound[other]}
        for key in self._bound[command]:
            if key not in taken and key.sequence:
                return key.sequence
        raise no_key(command, self._path)


def _parse(written: str) -> Keystroke:
    name, modifiers = parse(written.strip(), _MODIFIERS, {})
    is_capital = len(name) == 1 and written.strip()[-1].isupper()
    return Keystroke(name, modifiers | (SHIFT if is_capital else 0))
