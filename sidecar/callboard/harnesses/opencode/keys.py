"""The keys that we press, as the user's tui.json files have them."""

from collections.abc import Mapping
from pathlib import Path

from callboard.harnesses import settings
from callboard.harnesses.keystrokes import ALT, CTRL, MODIFIERS, SUPER, no_key, parse
from callboard.harnesses.opencode.launching import TUI_CONFIG
from callboard.harnesses.spec import expanded

SUBMIT, INTERRUPT = "input_submit", "session_interrupt"
PREVIOUS, NEXT, SELECT = "dialog.select.prev", "dialog.select.next", "dialog.select.submit"
TOGGLE_SERVER, RUN_COMMAND = "dialog.mcp.toggle", "prompt.autocomplete.select"

_DEFAULTS = {
    "leader": "ctrl+x",
    SUBMIT: "return",
    "prompt_submit": "none",
    "input_newline": "shift+return,ctrl+return,alt+return,ctrl+j",
    INTERRUPT: "escape",
    PREVIOUS: "up,ctrl+p",
    NEXT: "down,ctrl+n",
    SELECT: "return",
    TOGGLE_SERVER: "space",
    RUN_COMMAND: "return",
}
_MODIFIERS = MODIFIERS | {"meta": ALT, "control": CTRL, "super": SUPER}
_NAMES = {"return": "enter", "esc": "escape", "pgup": "pageup", "pgdown": "pagedown"}
_LEADER = "<leader>"


class Keys:
    def __init__(self, files: list[Path]) -> None:
        """Each file goes over those before it."""
        chosen = settings.read(*files).get("keybinds")
        self._bound = _DEFAULTS | (chosen if isinstance(chosen, dict) else {})

    def for_action(self, action: str) -> str:
        """Raises a Refusal if no key that we can press does it."""
        keys = self._sequences(action)
        if action == SUBMIT:
            # A key that is bound to both makes a new line.
            new_lines = self._sequences("input_newline")
            keys = [key for key in keys + self._sequences("prompt_submit") if key not in new_lines]
        if not keys:
            raise no_key(action, "OpenCode's tui.json")
        return keys[0]

    def _sequences(self, action: str) -> list[str]:
        leader = next(iter(_written(self._bound["leader"])), "")
        chords = (each.replace(_LEADER, f"{leader} ").split() for each in _written(self._bound[action]))
        sequences = ([parse(stroke, _MODIFIERS, _NAMES).sequence for stroke in chord] for chord in chords)
        return ["".join(each) for each in sequences if each and all(each)]


def files_for(env: Mapping[str, str], cwd: Path) -> list[Path]:
    def both(*folders: Path) -> list[Path]:
        return [folder / name for folder in folders for name in ("tui.json", "tui.jsonc")]

    upwards = [] if settings.is_on(env, "OPENCODE_DISABLE_PROJECT_CONFIG") else [cwd, *cwd.parents]
    home = Path(expanded("~", env))
    return [
        *both(Path(env.get("XDG_CONFIG_HOME") or home / ".config", "opencode")),
        *(cwd / file for file in [env.get(TUI_CONFIG)] if file),
        *both(*reversed(upwards)),
        *both(*dict.fromkeys(folder / ".opencode" for folder in [*upwards, home])),
        *both(*(cwd / folder for folder in [env.get("OPENCODE_CONFIG_DIR")] if folder)),
    ]


def _written(binding: object) -> list[str]:
    """A binding is a string of keys, a key as an object, either of those under `key`, or a list."""
    match binding:
        case str():
            return [each.strip() for each in binding.split(",") if each.strip() != "none"]
        case list():
            return [key for each in binding for key in _written(each)]
        case {"key": key}:
            return _written(key)
        case {"name": str(name), **pressed}:
            return ["+".join([*(each for each in _MODIFIERS if pressed.get(each)), name])]
    return []
