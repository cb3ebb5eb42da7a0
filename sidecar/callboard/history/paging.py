"""A conversation's timeline, a page at a time."""

import math
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection, Cursor
from typing import Any

from callboard.core.order import moment
from callboard.core.text import one_line, readable
from callboard.core.work import Attachment, Entry, Filter, Page, Role
from callboard.errors import Refusal
from callboard.history.finding import Indexed
from callboard.history.schema import cursor_of, span

# In characters. A page ends early rather than outgrow a message, and `at` gives a clipped entry whole.
LONGEST_TEXT = 64 << 10
LONGEST_PAGE = 2 << 20

FILTERS: dict[Filter, str] = {
    "you": "role = 'user'",
    "messages": "role = 'assistant'",
    "tools": "role = 'tool'",
    "failures": "status = 'failed'",
    "files": "kind = 'edit' AND status = 'done'",
}
# A conversation's transcripts, with those of its subagents.
MEMBERS = "SELECT id FROM transcripts WHERE thread = :thread AND head = :head AND (id = head OR is_subagent)"
WITH_SUBAGENTS = f"transcript IN ({MEMBERS})"
OWN = "id BETWEEN :first AND :last"
_COLUMNS = (
    "transcript, key, at, role, kind, status, exit_code, added, removed, path, tool, clipped, text, detail"
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Wanted:
    """The newest entries, or those next to a cursor. `after=""` is from the start."""

    roles: Sequence[Role] = ()
    filters: Sequence[Filter] = ()
    path: str | None = None
    after: str | None = None
    before: str | None = None
    limit: int = 100
    # The conversation is taken to end with this entry.
    last: str | None = None


def values_of(indexed: Indexed) -> dict[str, Any]:
    """The values that the conditions WITH_SUBAGENTS and OWN refer to."""
    first, last = span(indexed.transcript)
    return {"thread": indexed.conversation.id, "head": indexed.transcript, "first": first, "last": last}


def page(database: Connection, indexed: Indexed, wanted: Wanted) -> Page:
    is_forward = wanted.after is not None
    rows = _between(database, indexed, wanted, wanted.after, wanted.before, is_forward=is_forward)
    entries, room = [], LONGEST_PAGE
    for row in rows:
        entries.append(entry := _entry(database, row, LONGEST_TEXT))
        if (room := room - len(entry.text) - len(entry.detail) - 200) < 0:
            break
    if not entries:
        return Page()
    entries = entries if is_forward else entries[::-1]
    earlier = _between(database, indexed, wanted, None, entries[0].cursor, is_forward=False).fetchone()
    later = _between(database, indexed, wanted, entries[-1].cursor, None, is_forward=True).fetchone()
    return Page(entries=entries, earlier=bool(earlier), later=bool(later))


def _between(
    database: Connection,
    indexed: Indexed,
    wanted: Wanted,
    after: str | None,
    before: str | None,
    *,
    is_forward: bool,
) -> Cursor:
    values = values_of(indexed)
    where = [
        " OR ".join(f"role = '{role}'" for role in wanted.roles) or "1",
        " OR ".join(FILTERS[name] for name in wanted.filters) or "1",
    ]
    if wanted.path is not None:
        values["path"] = os.path.normpath(Path(indexed.conversation.cwd, wanted.path))
        where.append("path = :path")
    cursors = after, before, wanted.last
    start, end, last = (_find(database, values, cursor) if cursor else None for cursor in cursors)
    if wanted.path is not None or list(wanted.filters) == ["files"]:
        # A subagent's edits are the conversation's too, though they are not on its timeline.
        table, order = "entries INDEXED BY edits", ["at", "id"]
        bounds = [(sign, entry) for sign, entry in ((">", start), ("<", end), ("<=", last)) if entry]
        where += [WITH_SUBAGENTS, FILTERS["files"]]
        where += [
            f"(at, id) {sign} (SELECT at, id FROM entries WHERE id = {entry})" for sign, entry in bounds
        ]
    else:
        table, order = "entries", ["id"]
        where.append(OWN)
        values["first"] = max(values["first"], (start or 0) + 1)
        values["last"] = min(values["last"], (end or math.inf) - 1, last or math.inf)
    conditions = " AND ".join(f"({each})" for each in where)
    direction = ", ".join(column if is_forward else f"{column} DESC" for column in order)
    query = f"SELECT {_COLUMNS} FROM {table} WHERE {conditions} ORDER BY {direction} LIMIT {wanted.limit}"
    return database.execute(query, values)


def has_any(database: Connection, indexed: Indexed) -> bool:
    return bool(database.execute(f"SELECT 1 FROM entries WHERE {OWN} LIMIT 1", values_of(indexed)).fetchone())


def whole(database: Connection, indexed: Indexed, cursor: str) -> Entry:
    entry = _find(database, values_of(indexed), cursor)
    return _entry(
        database, database.execute(f"SELECT {_COLUMNS} FROM entries WHERE id = ?", [entry]).fetchone()
    )


def last_reply(database: Connection, indexed: Indexed, after: str | None = None) -> Entry | None:
    values = values_of(indexed)
    values["after"] = _find(database, values, after) if after else 0
    query = (
        f"SELECT {_COLUMNS} FROM entries WHERE {OWN} AND id > :after AND role = 'assistant' ORDER BY id DESC"
    )
    row = database.execute(f"{query} LIMIT 1", values).fetchone()
    return _entry(database, row) if row else None


def attachments(database: Connection, transcript: int, key: int) -> list[Attachment]:
    query = "SELECT kind, name, path FROM attachments WHERE transcript = ? AND entry = ? ORDER BY rowid"
    rows = database.execute(query, [transcript, key])
    return [Attachment(kind=kind, name=one_line(name, 200), path=path) for kind, name, path in rows]


def _find(database: Connection, values: dict[str, Any], cursor: str) -> int:
    key = int(cursor, 16) if re.fullmatch("[0-9a-f]{14}", cursor) else -1
    query = f"SELECT id FROM entries WHERE {WITH_SUBAGENTS} AND key = :key ORDER BY transcript != :head"
    if not (row := database.execute(query, values | {"key": key}).fetchone()):
        message = f"This conversation has no entry {cursor!r}. Its transcript may have been replaced."
        raise Refusal(
            "stale_cursor",
            message,
            hint="Start again without a cursor.",
            plain="That is no longer in the transcript.",
        )
    return int(row[0])


def _entry(database: Connection, row: Any, longest: int | None = None) -> Entry:
    transcript, key, at, role, kind, status, exit_code, added, removed, path, tool, clipped, text, detail = (
        row
    )
    return Entry(
        cursor=cursor_of(key),
        at=moment(at) if at else None,
        role=role,
        kind=kind,
        text=readable(text[:longest]),
        tool=one_line(tool, 200),
        detail=readable(detail),
        clipped=bool(clipped) or len(text) > (longest or len(text)),
        status=status,
        exit_code=exit_code,
        path=path,
        added=added,
        removed=removed,
        attachments=attachments(database, transcript, key) if role == "user" else [],
    )
