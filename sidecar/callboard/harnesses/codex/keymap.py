"""The keys that the user has given Codex's actions in `tui.keymap`, as a terminal sends them."""

import contextlib
import re
import tomllib
from itertools import pairwise
from pathlib import Path

from callboard.errors import Refusal
from callboard.harnesses import keystrokes, settings
from callboard.harnesses.codex import config
from callboard.harnesses.codex.open_files import native
from callboard.harnesses.spec import Spec

_MODIFIERS = keystrokes.MODIFIERS | {"control": keystrokes.CTRL}
_ALIASES = {"return": "enter", "esc": "escape", "minus": "-", "spacebar": "space", "del": "delete"}
_ALIASES |= {"pgup": "pageup", "page-up": "pageup", "pgdn": "pagedown", "page-down": "pagedown"}


class Keymap:
    def __init__(self, bindings: settings.Settings) -> None:
        self._bindings = bindings

    @classmethod
    def of(cls, pid: int | None, spec: Spec) -> "Keymap":
        """That of a running Codex. It is read anew each time, because /keymap changes it."""
        if not (found := settings.surroundings(pid and native(pid))):
            return cls({})
        env, cwd, args = found
        account = spec.account_folder(env, cwd) or Path(cwd)
        profiles = [account / f"{name}.config.toml" for name in _values(args, "-p", "--profile")]
        chosen = config.read(account, Path(cwd), *profiles).settings
        for override in _values(args, "-c", "--config"):
            chosen = settings.merged(chosen, _setting(override))
        return cls(settings.at(chosen, "tui", "keymap") or {})

    def keys(self, context: str, action: str, default: str) -> str:
        """Raises a Refusal if the action has no key."""
        given = settings.at(self._bindings, context, action)
        if given is None and context == "composer":
            given = settings.at(self._bindings, "global", action)
        if given is None:
            return default
        leader = next(iter(settings.strings(settings.at(self._bindings, "leader"))), "ctrl-x")
        # Several keys in a row are the last resort, since each has to arrive in time.
        for binding in sorted(settings.strings(given), key=lambda each: " " in each):
            keys = [_sent(leader if each == "leader" else each) for each in binding.lower().split()]
            if keys and all(keys):
                return "".join(keys)
        cause = f"Codex's setting `tui.keymap.{context}.{action}` has no key that Callboard can press"
        raise Refusal("no_key", f"{cause}. Give it one.")

    def takes(self, digit: str) -> bool:
        """Whether this key does something else in a menu than pick its item."""
        tables = (settings.at(self._bindings, context) for context in ("approval", "list"))
        actions = (given for table in tables if isinstance(table, dict) for given in table.values())
        return any(binding.split()[:1] == [digit] for given in actions for binding in settings.strings(given))


def _values(args: list[str], short: str, long: str) -> list[str]:
    found = []
    for flag, following in pairwise([*args, ""]):
        if flag in (short, long):
            found.append(following)
        elif joined := re.fullmatch(rf"(?s)(?:{long}=|{short}=?)(.+)", flag):
            found.append(joined[1])
    return found


def _setting(override: str) -> settings.Settings:
    """A value that is no TOML is a string."""
    path, _, text = override.partition("=")
    value: object = text.strip()
    with contextlib.suppress(ValueError):
        value = tomllib.loads(f"value = {text}")["value"]
    first, *others = path.strip().split(".")
    for key in reversed(others):
        value = {key: value}
    return {first: value}


def _sent(key: str) -> str:
    """Empty for one that we don't know. Codex reads the kitty protocol whether or not it asked for it."""
    return keystrokes.parse(key, _MODIFIERS, _ALIASES, "-").sequence
