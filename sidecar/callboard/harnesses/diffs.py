"""A file edit that a harness proposes, as a unified diff."""

import difflib
from pathlib import Path
from typing import Any

LARGEST_FILE = 256 << 10


def edit_diff(path: str, given: dict[str, Any]) -> str:
    """`given` has the whole new `content`, or an `old_string` and a `new_string`."""
    before = _content(Path(path))
    if "content" in given:
        before, after = before or "", str(given["content"])
    else:
        old, new = str(given.get("old_string", "")), str(given.get("new_string", ""))
        before = before if before and old and old in before else old
        after = before.replace(old, new, -1 if given.get("replace_all") else 1)
    lines = difflib.unified_diff(before.splitlines(), after.splitlines(), path, path, lineterm="")
    return "\n".join(lines)


def _content(path: Path) -> str | None:
    try:
        return path.read_text("utf-8") if path.is_file() and path.stat().st_size <= LARGEST_FILE else None
    except (OSError, ValueError):
        return None
