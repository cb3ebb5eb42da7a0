"""The index's database. It holds nothing that the transcripts don't, so it is rebuilt, never migrated."""

import contextlib
import sqlite3
from collections.abc import Iterator
from hashlib import blake2b
from pathlib import Path

# Raise it with any change to these tables, or to what a reader makes of a record.
VERSION = 6
# The ids of entries and passages start with their transcript's, so that each transcript's are one range.
SHIFT = 28

_TABLES = """
CREATE TABLE transcripts (
    id INTEGER PRIMARY KEY, harness TEXT, account TEXT, conversation TEXT,
    -- The conversation that it is part of, and the transcript that stands for that. A subagent's never does.
    thread TEXT, head INTEGER, is_subagent INTEGER, entries INTEGER, cwd TEXT, updated_at REAL);
CREATE INDEX by_thread ON transcripts (thread);
CREATE INDEX by_conversation ON transcripts (conversation);
CREATE INDEX by_time ON transcripts (updated_at, harness, cwd) WHERE id = head;

CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT, harness TEXT, account TEXT, path BLOB, member TEXT,
    stamp TEXT, is_damaged INTEGER);
CREATE INDEX damaged ON files (id) WHERE is_damaged;
CREATE TABLE notes (id INTEGER PRIMARY KEY, title TEXT, revision INTEGER, bill BLOB, notes BLOB);
CREATE TABLE titles (conversation TEXT PRIMARY KEY, title TEXT) WITHOUT ROWID;

CREATE TABLE entries (
    id INTEGER PRIMARY KEY, transcript INTEGER, key INTEGER, at REAL, role TEXT, kind TEXT, status TEXT,
    is_test INTEGER, exit_code INTEGER, added INTEGER, removed INTEGER, path TEXT, tool TEXT,
    clipped INTEGER, text TEXT, detail TEXT, UNIQUE (transcript, key));
CREATE INDEX edits ON entries (transcript, at, path, added, removed) WHERE kind = 'edit' AND status = 'done';
CREATE INDEX tests ON entries (transcript, at) WHERE is_test;
CREATE TABLE attachments (
    transcript INTEGER, entry INTEGER, name TEXT, kind TEXT, path TEXT, UNIQUE (transcript, entry, name));
CREATE TABLE made (
    transcript INTEGER, identity TEXT, entry INTEGER, at REAL, kind TEXT, title TEXT, url TEXT, path TEXT,
    words TEXT, UNIQUE (transcript, identity));
CREATE TABLE spends (
    transcript INTEGER, key INTEGER, at REAL, input INTEGER, output INTEGER, cache_read INTEGER,
    cache_write INTEGER, cost REAL, PRIMARY KEY (transcript, key)) WITHOUT ROWID;
CREATE TABLE windows (
    harness TEXT, account TEXT, name TEXT, at REAL, used_percent REAL, minutes INTEGER, resets_at REAL,
    PRIMARY KEY (harness, account, name));

-- The first passage of a transcript is its title. Each other is some messages, from the entry `first` on.
CREATE VIRTUAL TABLE passages USING fts5 (
    first UNINDEXED, words, columnsize = 0,
    tokenize = "unicode61 remove_diacritics 2 categories 'L* N* M* Co So'");
INSERT INTO passages (passages, rank) VALUES ('hashsize', 8388608), ('automerge', 8);
"""


def span(transcript: int) -> tuple[int, int]:
    """The first and last id that an entry or a passage of this transcript can have."""
    return transcript << SHIFT, ((transcript + 1) << SHIFT) - 1


def last_id(database: sqlite3.Connection, table: str, transcript: int) -> int:
    query = f"SELECT rowid FROM {table} WHERE rowid BETWEEN ? AND ? ORDER BY rowid DESC LIMIT 1"
    return int((database.execute(query, span(transcript)).fetchone() or span(transcript))[0])


def number_of(key: str) -> int:
    return int.from_bytes(blake2b(key.encode(), digest_size=7).digest())


def cursor_of(number: int) -> str:
    return f"{number:014x}"


def is_damage(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def for_writing(path: Path) -> sqlite3.Connection:
    database = sqlite3.connect(path, isolation_level=None)
    try:
        if (version := database.execute("PRAGMA user_version").fetchone()[0]) not in (0, VERSION):
            database.close()
            discard(path)
            return for_writing(path)
        database.executescript(
            "PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
            "PRAGMA journal_size_limit = 8388608; PRAGMA secure_delete = FAST; PRAGMA cache_size = -8192;"
        )
        if not version:
            database.executescript(f"BEGIN; {_TABLES} PRAGMA user_version = {VERSION}; COMMIT;")
    except sqlite3.Error:
        database.close()
        raise
    return database


@contextlib.contextmanager
def for_reading(path: Path) -> Iterator[sqlite3.Connection]:
    """One moment of the index. While there is none of this version, it is an empty one."""
    with contextlib.ExitStack() as stack:
        database = None
        if path.exists():
            database = stack.enter_context(
                contextlib.closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True))
            )
            database.execute("BEGIN")
        if database is None or database.execute("PRAGMA user_version").fetchone()[0] != VERSION:
            database = stack.enter_context(contextlib.closing(sqlite3.connect(":memory:")))
            database.executescript(_TABLES)
        yield database


def discard(path: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        Path(f"{path}{suffix}").unlink(missing_ok=True)
