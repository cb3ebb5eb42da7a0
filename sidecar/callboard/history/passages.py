"""The full-text part of the index.

FTS5 writes a segment whenever a rowid goes back or another table is updated, and later has to merge them.
So passages wait here, and are written in order just before a commit.
"""

import sqlite3

from callboard.history import words
from callboard.history.schema import last_id, span

# In characters. Few long passages make a search quick, and short ones its snippets.
PASSAGE = 32 << 10


class Passages:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        # By transcript. Each message is with the id of its entry.
        self._titles: dict[int, str] = {}
        self._messages: dict[int, list[tuple[int, str]]] = {}

    def set_title(self, transcript: int, title: str) -> None:
        self._titles[transcript] = title

    def add(self, transcript: int, messages: list[tuple[int, str]]) -> None:
        if messages:
            self._messages.setdefault(transcript, []).extend(messages)

    def clear(self, transcript: int) -> None:
        self._titles.pop(transcript, None)
        self._messages.pop(transcript, None)
        self._database.execute("DELETE FROM passages WHERE rowid BETWEEN ? AND ?", span(transcript))

    def write(self) -> None:
        rows = [(span(each)[0], 0, words.indexed(title)) for each, title in self._titles.items()]
        self._database.executemany("DELETE FROM passages WHERE rowid = ?", [row[:1] for row in rows])
        for transcript, messages in self._messages.items():
            rows += _grouped(messages, last_id(self._database, "passages", transcript))
        self._database.executemany(
            "INSERT INTO passages (rowid, first, words) VALUES (?, ?, ?)", sorted(rows)
        )
        self._titles, self._messages = {}, {}


def _grouped(messages: list[tuple[int, str]], last: int) -> list[tuple[int, int, str]]:
    rows: list[tuple[int, int, str]] = []
    start = length = 0
    for end, (_, text) in enumerate(messages, 1):
        length += len(text)
        if length > PASSAGE or end == len(messages):
            entries, texts = zip(*messages[start:end], strict=True)
            rows.append((last + len(rows) + 1, min(entries), "\n".join(map(words.indexed, texts))))
            start, length = end, 0
    return rows
