"""A fork's rollout, and each new file of a long thread, holds only what is new. Its header names the rest."""

import re
from itertools import chain
from pathlib import Path

from callboard.harnesses.js_json import Row, object_in
from callboard.harnesses.reading import first_line
from callboard.harnesses.step_writer import count
from callboard.harnesses.steps import Base

FOLDERS = ("sessions", "archived_sessions")
MOST_BASES = 100
_ID = re.compile(r"[\w-]{1,99}", re.ASCII)


def header_of(path: str) -> Row:
    """Empty if it has none yet, or can't be read."""
    match object_in(first_line(path)):
        case {"type": "session_meta", "payload": dict(header)}:
            return header
    return {}


def bases_of(path: str, header: Row) -> list[Base]:
    """Oldest first. One that is not found has no path."""
    bases: list[Base] = []
    while len(bases) < MOST_BASES and isinstance(named := header.get("history_base"), dict):
        found = _find(str(named.get("thread_id")), Path(path))
        if found in (path, *(base.path for base in bases)):
            break
        bases.insert(0, Base(found, count(named.get("end_byte_offset"))))
        header = header_of(found)
    return bases


def _find(rollout: str, beside: Path) -> str:
    """A file's name ends in its own id. That of a thread's first file is the thread's."""
    if not _ID.fullmatch(rollout):
        return ""
    name = f"rollout-*{rollout}.jsonl*"
    home = next(each.parent for each in beside.parents if each.name in FOLDERS)
    files = chain(beside.parent.glob(name), *(Path(home, folder).rglob(name) for folder in FOLDERS))
    return str(next((file for file in files if file.name.endswith((".jsonl", ".jsonl.zst"))), ""))
