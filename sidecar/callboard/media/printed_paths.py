"""Which file a program meant by a path that it printed. This blocks, so call it in a thread."""

# Unlike pathlib's, these functions never raise for a name that no file could have.
# ruff: noqa: PTH110, PTH111, PTH112, PTH117, PTH118
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated
from urllib.parse import unquote

from msgspec import Meta

from callboard.core.wire import Wire
from callboard.errors import Refusal
from callboard.media import files
from callboard.system.files import with_slashes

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


_SIDE_OF_A_DIFF = re.compile(r"[abciow]/")
# What is before this was cut to fit the screen, or is only "here".
_UP_TO_A_GAP = re.compile(r"^(?:.*(?:\.\.\.|…)/|\./)")
_FILE_ADDRESS = re.compile(r"file://[^/]*(?:/(?=[A-Za-z]:))?")


class Folder:
    def __init__(self, path: str) -> None:
        self.path = path
        # Git, and many a build tool, give paths from the top of the checkout.
        # Above a worktree that is gone, there may be the main checkout.
        above = map(str, (path, *Path(path).parents)) if os.path.isdir(path) else []
        self.top = next((each for each in above if os.path.exists(os.path.join(each, ".git"))), path)

    def file(self, printed: str) -> str | None:
        readings = [os.path.join(self.path, name := _plain(printed))]
        if not name.startswith(("./", "../")):
            readings.append(os.path.join(self.top, name))
        if _SIDE_OF_A_DIFF.match(name):
            readings.append(os.path.join(self.top, name[2:]))
        return next(map(os.path.normpath, filter(os.path.exists, readings)), None)


def locate(printed: str, own: Folder, others: list[Folder], addresses: list[str]) -> list[str]:
    """All that it could mean. A file that is only in `others` is named in the refusal, and never given.

    `addresses` are the `file:` links that the program made, whose text may be only the end of their path.
    """
    name = _plain(printed)
    ending = "/" + _UP_TO_A_GAP.sub("", with_slashes(name), count=1)
    linked = [path for path in map(_plain, addresses) if path.endswith(ending) and os.path.exists(path)]
    if found := [*linked, *filter(None, [own.file(printed)])]:
        return list({os.path.realpath(path): path for path in found}.values())
    if os.path.isabs(name) and not _UP_TO_A_GAP.match(name):
        raise Refusal("no_file", f"There is no file {name}.")
    if not os.path.isdir(own.path):
        raise Refusal(
            "no_folder", f"The session's folder is gone, so {name} can't be opened. It was {own.path}."
        )
    missing = f"There is no {name} where this session works, in {own.path}."
    if other := next((folder for folder in others if folder.file(printed)), None):
        raise Refusal("no_file", f"{missing} The one in {other.path} is another file, so it was not opened.")
    # An agent often gives only a file's name, and a tool's paths begin where the tool ran.
    below = (os.path.normpath(os.path.join(own.top, path)) for path in files.ending_in(own.top, ending))
    if not (found := list(filter(os.path.exists, below))):
        raise Refusal("no_file", missing)
    return found


def _plain(printed: str) -> str:
    if address := _FILE_ADDRESS.match(printed):
        return unquote(printed[address.end() :].partition("#")[0])
    return os.path.expanduser(printed.replace("\\ ", " "))
