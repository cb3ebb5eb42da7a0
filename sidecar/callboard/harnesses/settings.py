"""Reading a harness's own settings. We never write them."""

import contextlib
import functools
import json
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from callboard import config
from callboard.system import trees

Settings = dict[str, Any]

_STRING = r'("(?:[^"\\]|\\.)*")'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?\*/", re.DOTALL)
_LAST_COMMA = re.compile(rf"{_STRING}|,(?=\s*[}}\]])")


class Surroundings(NamedTuple):
    """What a running harness goes by to find its settings, also where a shell started it."""

    env: dict[str, str]
    cwd: str
    args: list[str]


def surroundings(pid: int | None) -> Surroundings | None:
    with contextlib.suppress(psutil.Error):
        if pid:
            process = psutil.Process(pid)
            return Surroundings(trees.environment(process), process.cwd(), trees.command_line(process))
    return None


def is_on(env: Mapping[str, str], variable: str) -> bool:
    return env.get(variable, "").lower() in ("1", "true")


def read(*paths: Path) -> Settings:
    """Each over those before it. One that is missing or broken says nothing."""
    return functools.reduce(merged, (each for each in map(read_any, paths) if isinstance(each, dict)), {})


def read_any(path: Path) -> object:
    """None for a file that is missing or broken."""
    with contextlib.suppress(config.ConfigError, ValueError, RecursionError):
        text = config.read_text(path) if path.is_file() else ""
        return tomllib.loads(text) if path.suffix == ".toml" else _loads(text)
    return None


def parse_json(text: str) -> Settings:
    """Raises ValueError."""
    if not isinstance(found := _loads(text), dict):
        raise ValueError("it is another kind of value")
    return found


def _loads(text: str) -> object:
    """With comments and trailing commas."""
    return json.loads(_LAST_COMMA.sub(r"\1", _COMMENT.sub(r"\1", text)))


def merged(old: Any, new: Any) -> Any:
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: merged(old.get(key), value) for key, value in new.items()}
    return new


def at(settings: Settings, *keys: str) -> Any:
    """What is under these keys, or None."""
    found: Any = settings
    for key in keys:
        found = found.get(key) if isinstance(found, dict) else None
    return found


def strings(value: object) -> list[str]:
    """Of a setting that is one string or several."""
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)]
