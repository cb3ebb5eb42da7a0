"""The paths in a line that a program printed."""

import re
from collections.abc import Callable, Iterator
from typing import Annotated

from msgspec import Meta

from callboard.core.wire import Wire

# A path may have spaces and brackets in it, so it may be this many words long.
MOST_WORDS = 10

_WORD = re.compile(r"""file://[^\s"'`<>()\[\]:#]+|[^\s"'`<>|()\[\]{},;=*:#@‘’“”\u2500-\u259f]+""")
_WEB_ADDRESS = re.compile(r"\b(?!file:)[a-z][a-z0-9+-]{0,20}://\S+")
_LOOKS_LIKE_A_PATH = re.compile(r"[/\\]\.*[^\W\d]|\w\.[a-zA-Z]\w{0,9}$")
# As in `:12:3`, `(12,3)`, `#L12C3` and `", line 12`.
_POSITION = re.compile(
    r"""(?::|\((?=\d+(?:, ?\d+)?\))|#L|["']?(?:[,:]| on) line )(\d{1,9})"""
    r"""(?:(?::|, ?(?=\d+\))|C|, col(?:umn)? )(\d{1,9}))?"""
)


class PrintedPath(Wire, kw_only=True):
    """A path in a line of a terminal."""

    start: Annotated[int, Meta(description="In UTF-16 code units, as is `length`.")]
    length: int
    path: Annotated[str, Meta(description="As it was printed, without its line and column.")]
    line: int | None = None
    column: int | None = None


def paths_in(text: str, exists: Callable[[str], bool]) -> Iterator[PrintedPath]:
    """Each longest run of words that names a file, and each other word that looks as if it did."""
    words = list(_WORD.finditer(_WEB_ADDRESS.sub(lambda found: " " * len(found[0]), text)))
    taken_to = 0
    for index, word in enumerate(words):
        if (start := word.start()) < taken_to:
            continue
        runs = [text[start : last.end()].rstrip(".!?") for last in words[index : index + MOST_WORDS]]
        path = next((run for run in reversed(runs) if re.search(r"\w", run) and exists(run)), None)
        if path is None and not _LOOKS_LIKE_A_PATH.search(runs[0]):
            continue
        path = path or runs[0]
        position = _POSITION.match(text, start + len(path))
        taken_to = position.end() if position else start + len(path)
        line, column = (
            (int(each) if each else None for each in position.groups()) if position else (None, None)
        )
        yield PrintedPath(
            start=_units(text[:start]),
            length=_units(text[start:taken_to]),
            path=path,
            line=line,
            column=column,
        )


def _units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2
