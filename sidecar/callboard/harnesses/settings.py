"""Reading a harness's own settings. We never write them."""

import contextlib
import functools
import json
import re
import tomllib
from pathlib import Path
from typing import Any

from callboard import config

Settings = dict[str, Any]

_STRING = r'("(?:[^"\\]|\\.)*")'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?\*/", re.DOTALL)
_LAST_COMMA = re.compile(rf"{_STRING}|,(?=\s*[}}\]])")


def read(*paths: Path) -> Settings:
    """Each over those before it. One that is missing or broken says nothing."""
    return functools.reduce(merged, map(_read_one, paths), {})


def read_any(path: Path) -> object:
    """None for a file that is missing or broken."""
    with contextlib.suppress(config.ConfigError, ValueError, RecursionError):
        text = config.read_text(path) if path.is_file() else ""
        return tomllib.loads(text) if path.suffix == ".toml" else _loads(text)
    return None


def _read_one(path: Path) -> Settings:
    return found if isinstance(found := read_any(path), dict) else {}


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
