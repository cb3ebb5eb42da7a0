"""Gives one launch our plugin, through the settings of OpenCode's terminal interface.

A plugin of its server would hold up each start until an npm install had ended, for over a minute offline.
One of its interface waits for nothing, and an `opencode run` that the agent starts does not load it.
"""

import json
import re
from pathlib import Path

from callboard.harnesses import settings
from callboard.harnesses.base import Launch, role_file

TUI_CONFIG = "OPENCODE_TUI_CONFIG"
# The file that it named before we replaced it with a copy.
_USERS_FILE = f"CALLBOARD_{TUI_CONFIG}"
# These have no terminal interface of the usual kind.
_OTHER_MODES = frozenset(
    "acp agent attach auth completion console db debug export generate github import mcp models "  # noqa: SIM905
    "plug plugin pr providers run serve session stats uninstall upgrade web".split()
)
_RELATIVE_FILE = re.compile(r"\{file:(?![/~]|[A-Za-z]:|\{env:)")


def add_plugin(launch: Launch, cwd: str) -> bool:
    """Returns whether this launch can have it."""
    env = launch.env
    if _USERS_FILE in env:
        env[TUI_CONFIG] = env.pop(_USERS_FILE)
    is_pure = launch.has_flag("--pure") or env.get("OPENCODE_PURE", "").lower() in ("1", "true")
    if is_pure or _OTHER_MODES & {*launch.args[:1]} or launch.has_flag("--mini"):
        return False
    named = env.get(TUI_CONFIG, "")
    users = _movable(Path(cwd, named)) if named else {}
    if users is None:
        return False
    plugin = role_file(launch.home, Path(__file__).with_name("plugin.mjs").read_text("utf-8"), ".mjs")
    ours = [plugin.as_uri(), {"socket": str(launch.home.socket)}]
    # It reads `{file:…}` before it undoes any escape.
    text = json.dumps(users | {"plugin": [ours, *users.get("plugin", [])]}, ensure_ascii=False)
    copy = role_file(launch.home, text.encode(errors="backslashreplace").decode(), ".json")
    env[_USERS_FILE], env[TUI_CONFIG] = named, str(copy)
    return True


def _movable(path: Path) -> settings.Settings | None:
    """The file's settings, with whole paths in place of relative ones. None if we can't read it."""
    found = settings.read_any(path) if path.is_file() and path.stat().st_size else {}
    if not isinstance(found, dict):
        return None
    folder = json.dumps(f"{path.parent.as_posix()}/")[1:-1]
    users: settings.Settings = json.loads(_RELATIVE_FILE.sub(lambda at: at[0] + folder, json.dumps(found)))
    # Settings may also stand under this older key.
    if isinstance(older := users.pop("tui", None), dict):
        users = older | users
    if not isinstance(plugins := users.get("plugin", []), list):
        return None

    def whole(plugin: object) -> object:
        match plugin:
            case [str(name), options]:
                return [whole(name), options]
            case str() if plugin.startswith("."):
                return str(path.parent / plugin)
        return plugin

    users["plugin"] = [whole(each) for each in plugins]
    if isinstance(sounds := settings.at(users, "attention", "sounds"), dict):
        for name, sound in sounds.items():
            if isinstance(sound, str) and sound and not sound.startswith(("file://", "{")):
                sounds[name] = str(path.parent / sound)
    return users
