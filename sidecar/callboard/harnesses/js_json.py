"""Reads the JSON that harnesses write, in whatever state their files are."""

import contextlib
import json
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import orjson

Row = dict[str, Any]
T = TypeVar("T")


def loads(content: bytes) -> Any:
    """JSON as JavaScript writes it, where a string that was cut short can end in half a character."""
    text = content.decode("utf-8-sig", errors="replace")
    if "\\ud" not in text.lower():
        return json.loads(text)
    whole = json.dumps(json.loads(text), ensure_ascii=False)
    return json.loads(whole.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


def object_in(content: bytes) -> Row | None:
    try:
        found = orjson.loads(content)
    except ValueError:
        try:
            # It forgives a BOM, invalid UTF-8 and half a character.
            found = loads(content)
        except (ValueError, RecursionError):
            return None
    return found if isinstance(found, dict) else None


def as_shape(value: object, shape: type[T]) -> T | None:
    """None if it has another shape."""
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError:
        return None


def bytes_at(path: Path, most: int = 64 << 20) -> bytes:
    """Empty for what is no regular file, is longer than `most`, or can't be read."""
    with contextlib.suppress(OSError):
        if path.is_file() and path.stat().st_size <= most:
            return path.read_bytes()
    return b""


def time_of(row: Row) -> float:
    try:
        return datetime.fromisoformat(row["timestamp"]).timestamp()
    except (KeyError, TypeError, ValueError):
        return 0


def text_in(content: object) -> str:
    """The text of a message, which is a string, a part, or a list of either. Anything else has none."""
    parts = content if isinstance(content, list) else [content]
    texts = (
        part.get("text") if isinstance(part, dict) and not part.get("thought") else part for part in parts
    )
    return "\n".join(text for text in texts if text and isinstance(text, str))
