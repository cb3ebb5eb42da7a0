"""The keys that do what we want, under the user's `keybindings.json`."""

import re
from pathlib import Path

from callboard.errors import Refusal
from callboard.harnesses import settings
from callboard.harnesses.keystrokes import ALT, CTRL, MODIFIERS, SUPER, Keystroke

Chord = tuple[Keystroke, ...]

# Its own bindings for the actions that we need, by context.
_DEFAULTS = {
    "Chat": {
        "enter": "chat:submit",
        "ctrl+x enter": "chat:queueSubmit",
        "ctrl+x ctrl+s": "chat:sendNow",
        "escape": "chat:cancel",
    },
    "Select": {
        **dict.fromkeys(("up", "k", "ctrl+p"), "select:previous"),
        **dict.fromkeys(("down", "j", "ctrl+n"), "select:next"),
        "enter": "select:accept",
        "escape": "select:cancel",
    },
}
# What each key that we press at a dialog stands for.
_IN_LISTS = {
    "\x1b[A": "select:previous",
    "\x1b[B": "select:next",
    "\r": "select:accept",
    "\x1b": "select:cancel",
}
_LIST_KEY = re.compile(r"\x1b\[[AB]|\r|\x1b(?!\[)")
_MODIFIERS = MODIFIERS | {"opt": ALT, "meta": ALT, "control": CTRL}
_MODIFIERS |= dict.fromkeys(("cmd", "command", "super", "win"), SUPER)
_ALIASES = {"return": "enter", "esc": "escape", "↑": "up", "↓": "down", "←": "left", "→": "right"}
# Claude Code is not known to take these keys.
_UNTESTED = re.compile(r"f\d+|insert")
_ENTER: Chord = (Keystroke("enter"),)


class Keymap:
    def __init__(self, file: Path | None) -> None:
        blocks = settings.read(file).get("bindings") if file else None
        self._blocks = [
            block
            for block in (blocks if isinstance(blocks, list) else [])
            if isinstance(block, dict) and isinstance(block.get("bindings"), dict)
        ]

    @property
    def submit(self) -> str:
        bound = self._in("Chat")
        if bound[_ENTER] is None and not _starts_another(_ENTER, bound):
            # The input box itself submits on an Enter that no action takes.
            return "\r"
        found = (self.key_for("Chat", f"chat:{each}") for each in ("submit", "queueSubmit", "sendNow"))
        if key := next(filter(None, found), None):
            return key
        raise unbound("chat:submit")

    def key_for(self, context: str, action: str) -> str | None:
        bound = self._in(context)
        chords = (chord for chord, its in bound.items() if its == action)
        return next(filter(None, (_bytes_of(c) for c in chords if not _starts_another(c, bound))), None)

    def at_dialog(self, keys: str) -> str:
        """The keys that do there what these do by default."""

        def bound(usual: re.Match[str]) -> str:
            if (key := self.key_for("Select", action := _IN_LISTS[usual[0]])) is None:
                raise unbound(action)
            return key

        return _LIST_KEY.sub(bound, keys)

    def _in(self, context: str) -> dict[Chord, object]:
        """The last binding of a key wins."""
        own = (block["bindings"] for block in self._blocks if block.get("context") == context)
        return {_chord(keys): action for each in (_DEFAULTS[context], *own) for keys, action in each.items()}


def unbound(action: str) -> Refusal:
    cause = f"Claude Code's keybindings.json leaves no key for {action} that we can press"
    return Refusal("unsupported", f"{cause}. Bind one, or use its terminal.")


def _chord(keys: str) -> Chord:
    strokes = []
    for stroke in keys.lower().split() or ["space"]:
        *modifiers, name = stroke.split("+")
        pressed = {_MODIFIERS.get(each, 0) for each in modifiers}
        strokes.append(Keystroke(_ALIASES.get(name, name), sum(pressed)))
    return tuple(strokes)


def _starts_another(chord: Chord, bound: dict[Chord, object]) -> bool:
    return any(action and other != chord and other[: len(chord)] == chord for other, action in bound.items())


def _bytes_of(chord: Chord) -> str | None:
    """It reads the kitty protocol's form in any terminal, and only that tells Shift+Enter from Enter."""
    keys = ["" if _UNTESTED.fullmatch(stroke.name) else stroke.sequence for stroke in chord]
    return "".join(keys) if all(keys) else None
