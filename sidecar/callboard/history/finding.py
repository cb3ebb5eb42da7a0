"""Looks up and searches conversations. Like all that reads the index, it blocks."""

import json
from dataclasses import dataclass
from datetime import datetime
from sqlite3 import Connection
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from callboard.core.order import moment
from callboard.core.param_roles import ParamRole
from callboard.core.text import one_line, readable
from callboard.core.wire import Wire
from callboard.core.work import Conversation, Made, MadeKind
from callboard.errors import Refusal
from callboard.harnesses.steps import Notes
from callboard.history import words
from callboard.history.schema import SHIFT, cursor_of, span
from callboard.history.selection import Selection
from callboard.history.words import Term

Indexing = Annotated[bool, Meta(description="Not all transcripts have been read yet, so there may be more.")]


class Progress(Wire, kw_only=True):
    """Of the transcripts that wait to be read."""

    read_bytes: int = 0
    total_bytes: int = 0


class Conversations(Wire, kw_only=True):
    conversations: list[Conversation] = []
    total: Annotated[int, Meta(description="How many match, whatever the limit.")] = 0
    indexing: Indexing = False
    progress: Progress | None = None
    warnings: Annotated[list[str], Meta(description="What could not be read.")] = []


class Hit(Wire, kw_only=True):
    """One line of a picker."""

    kind: Literal["session", "conversation", "made"]
    title: str
    snippet: Annotated[str, Meta(description="One line: the words around the match, or the latest.")]
    preview: Annotated[str, Meta(description="Plain text: the match, the latest prompt and the reply.")]
    harness: str | None
    cwd: str
    updated_at: datetime
    session_id: Annotated[
        str | None, Meta(description="Focus this, or else resume the conversation."), ParamRole.SESSION
    ]
    conversation_id: str | None
    made: Made | None = None


class Hits(Wire, kw_only=True):
    hits: Annotated[list[Hit], Meta(description="Live sessions, then conversations, then things made.")] = []
    indexing: Indexing = False
    progress: Progress | None = None


# The start of an id that is shorter than this is more likely a slip.
SHORTEST_ID = 4
MOST_MESSAGES_TRIED = 500

_HAS_TERM = f"""
    +id IN (SELECT head FROM passages JOIN transcripts ON id = passages.rowid >> {SHIFT}
        WHERE passages MATCH :{{}})
"""


@dataclass(slots=True)
class Indexed:
    """A conversation, with what the index knows besides."""

    conversation: Conversation
    transcript: int
    # The folder of its account.
    account: str
    notes: Notes


def load(database: Connection, transcript: int) -> Indexed:
    harness, account, updated_at, path, title, content = database.execute(
        "SELECT transcripts.harness, transcripts.account, updated_at, path, title, notes"
        " FROM transcripts JOIN files USING (id) JOIN notes USING (id) WHERE id = ?",
        [transcript],
    ).fetchone()
    notes = msgspec.json.decode(content, type=Notes)
    conversation = Conversation(
        id=notes.conversation,
        harness=harness,
        title=one_line(title or notes.last_words, 200) or "Untitled",
        cwd=notes.cwd,
        updated_at=moment(updated_at),
        started_at=moment(notes.started_at or updated_at),
        path=path.decode(errors="replace"),
        model=one_line(notes.model, 200) or None,
        branch=one_line(notes.branch, 200) or None,
        request=readable(notes.request),
        last_words=readable(notes.last_words),
        in_turn=notes.in_turn,
    )
    # Its first prompt only stands in for a title.
    notes.title = "" if title == words.title_from(notes.first_prompt) else title
    return Indexed(conversation, transcript, account, notes)


def by_id(database: Connection, reference: str, harness: str | None, *, is_whole: bool) -> Indexed | None:
    end = reference if is_whole or len(reference) < SHORTEST_ID else f"{reference}\U0010ffff"
    rows = database.execute(
        "SELECT id, thread, harness FROM transcripts WHERE id = head AND thread BETWEEN ? AND ?"
        " AND harness = coalesce(?, harness) ORDER BY thread LIMIT 5",
        [reference, end, harness],
    ).fetchall()
    rows = [row for row in rows if row[1] == reference] or rows
    if len(rows) > 1:
        ids = ", ".join(f"{conversation} of {harness}" for _, conversation, harness in rows)
        raise Refusal(
            "ambiguous_conversation", f"{reference!r} fits several conversations ({ids}). Give a whole id."
        )
    return load(database, rows[0][0]) if rows else None


def among(database: Connection, conversations: list[str], since: float) -> list[Indexed]:
    query = (
        "SELECT head FROM json_each(?) CROSS JOIN transcripts ON thread = value"
        " WHERE transcripts.id = head AND updated_at >= ?"
    )
    rows = database.execute(query, [json.dumps(conversations), since])
    return [load(database, transcript) for (transcript,) in rows.fetchall()]


def matching(
    database: Connection, terms: list[Term], selection: Selection, limit: int
) -> tuple[list[Indexed], int]:
    """The newest conversations with every term in their messages or title, and how many there are."""
    where, values = selection.where()
    for number, term in enumerate([term for term in terms if term.is_searchable] or terms):
        where, values[f"term{number}"] = f"{where} AND {_HAS_TERM.format(f'term{number}')}", term.match
    # As one value, so that the thread needs the GIL for a moment only.
    (ids,) = database.execute(
        "SELECT json_group_array(id) FROM (SELECT id FROM transcripts WHERE id = head"
        f" AND updated_at >= :since AND updated_at < :until AND {where} ORDER BY updated_at DESC)",
        values,
    ).fetchone()
    transcripts = msgspec.json.decode(ids)
    found = [load(database, transcript) for transcript in transcripts[:limit]]
    if longest := max(terms, key=lambda term: len(term.text), default=None):
        for each in found:
            each.conversation.snippet = _snippet(database, each.transcript, longest)
    return found, len(transcripts)


def _snippet(database: Connection, transcript: int, term: Term) -> str:
    start, end = span(transcript)
    if database.execute("SELECT 1 FROM passages WHERE rowid BETWEEN ? AND ?", [start + 3, end]).fetchone():
        # It is a long one, so the index is asked where to look.
        query = "SELECT first FROM passages WHERE passages MATCH ? AND rowid > ? AND rowid <= ? LIMIT 1"
        start = (database.execute(query, [term.match, start, end]).fetchone() or [end])[0]
    query = "SELECT text FROM entries WHERE id BETWEEN ? AND ? AND role IN ('user', 'assistant') LIMIT ?"
    texts = database.execute(query, [start, end, MOST_MESSAGES_TRIED])
    return next((snippet for (text,) in texts if (snippet := words.around(text, term))), "")


def things_made(
    database: Connection, terms: list[Term], selection: Selection, limit: int
) -> list[tuple[Made, Indexed]]:
    where, values = selection.where()
    for number, term in enumerate(terms):
        where, values[f"term{number}"] = f"{where} AND instr(words, :term{number})", term.text
    rows = database.execute(
        "SELECT head, kind, title, url, path, entry, max(at)"
        " FROM made CROSS JOIN transcripts ON id = transcript"
        f" WHERE head AND at >= :since AND at < :until AND {where}"
        " GROUP BY identity ORDER BY 7 DESC LIMIT :limit",
        values | {"limit": limit},
    ).fetchall()
    return [(made_of(*row), load(database, head)) for head, *row in rows]


def made_of(kind: MadeKind, title: str, url: str | None, path: str | None, entry: int, at: float) -> Made:
    when = moment(at) if at else None
    return Made(kind=kind, title=one_line(title, 200), url=url, path=path, cursor=cursor_of(entry), at=when)


def folders(database: Connection) -> list[str]:
    return [cwd for (cwd,) in database.execute("SELECT DISTINCT cwd FROM transcripts")]


def damage(database: Connection) -> list[str]:
    """A list of one warning if any transcript has parts that were skipped."""
    query = "SELECT count(*), max(thread) FROM files CROSS JOIN transcripts USING (id) WHERE is_damaged"
    number, one = database.execute(query).fetchone()
    what = "1 transcript has" if number == 1 else f"{number} transcripts have"
    return [f"{what} parts that were skipped. `callboard log {one}` says which, for one."] if number else []
