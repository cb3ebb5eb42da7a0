"""What an edit that a harness proposes would do to a file: in a line, and as a unified diff.

A diff alone can't show all of that, such as the loss of a file that is too large to compare.
"""

import codecs
import difflib
import os
import re
import stat
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from callboard.core.text import counted

LARGEST_FILE = 256 << 10

_NO_NEWLINE = "\\ No newline at end of file"


@dataclass
class File:
    """A file as it is before the edit."""

    path: Path
    exists: bool = True
    # None if there is nothing to compare with.
    text: str | None = None
    size: int = 0
    # Why its text can't be shown, or not as it is.
    oddity: str = ""

    def summary(self, verb: str, *notes: str) -> str:
        said = [*filter(None, [*notes, self.oddity])]
        if (real := os.path.realpath(self.path)) != os.path.normpath(self.path):
            said.append(f"a link to {real}")
        return f"{verb} {self.path.name}" + (f" ({'; '.join(said)})" if said else "")

    @property
    def loss(self) -> str:
        """What writing over it would take away."""
        if self.text is not None:
            return f"replaces its {counted(len(_lines(self.text)), 'line')}" if self.text else ""
        return f"replaces its {self.size:,} bytes" if self.size else ""


class Change(NamedTuple):
    summary: str
    diff: str


def read(path: Path) -> File:
    size = 0
    try:
        found = path.stat()
        if not stat.S_ISREG(found.st_mode):
            return File(path, oddity="not a plain file")
        if (size := found.st_size) > LARGEST_FILE:
            return File(path, size=size, oddity=f"over {LARGEST_FILE >> 10} KB")
        with path.open("rb") as file:
            content = file.read(LARGEST_FILE)
    except (FileNotFoundError, NotADirectoryError):
        return File(path, exists=False)
    except OSError:
        return File(path, size=size, oddity="can't be read")
    if b"\0" in content:
        return File(path, size=size, oddity="binary")
    try:
        return File(path, text=content.decode())
    except UnicodeDecodeError:
        return File(path, text=content.decode(errors="backslashreplace"), oddity="not UTF-8")


def in_folder(folder: str, path: str) -> Path:
    """The folder's own links are followed, since they are not the edit's doing."""
    return Path(os.path.realpath(folder), path.replace("\0", "␀"))


def written(path: Path, content: str, *, retains_crlf: bool = False) -> Change:
    """`retains_crlf` is for a harness that gives the new content the line endings of the old."""
    file = read(path)
    before = file.text or ""
    if retains_crlf and "\r\n" in before:
        content = re.sub(r"\r?\n", "\r\n", content)
    notes = [file.loss, *_unseen_changes(before, content)]
    return _change(file, file.summary("Overwrite" if file.exists else "Write", *notes), before, content)


def replaced(path: Path, given: dict[str, Any], everywhere_field: str) -> Change:
    """`given` has an `old_string` and a `new_string`, which match whatever the file's line endings are."""
    everywhere = bool(given.get(everywhere_field))
    old, new = (_with_lf(str(given.get(name, ""))) for name in ("old_string", "new_string"))
    if not old:
        return written(path, new)
    file = read(path)
    before = _with_lf(file.text or "")
    if matches := before.count(old):
        notes = [f"in all {matches} places" * (everywhere and matches > 1)]
        notes.append("may change its mixed line endings" * (_endings(file.text or "") == "mixed"))
        after = before.replace(old, new, -1 if everywhere else 1)
        return _change(file, file.summary("Edit", *notes), before, after)
    notes = ["in every place that matches" * everywhere, "no exact match" * (file.text is not None)]
    return _change(file, file.summary("Edit", *notes), f"{old}\n", f"{new}\n")


def of_patched(action: str, path: Path, moved_to: Path | None = None) -> str:
    """In a line, for one file of a patch. To `add` or to move onto a file that exists is to overwrite it."""
    file = read(path)
    if moved_to:
        target = read(moved_to)
        return target.summary(f"{file.summary('Move')} {'over' if target.exists else 'to'}", target.loss)
    if action == "add" and file.exists:
        return file.summary("Overwrite", file.loss)
    return file.summary("Delete" if action == "delete" else "Edit")


def removed_lines(path: Path) -> list[str]:
    return [f"-{line}".removesuffix("\n") for line in _lines(_with_lf(read(path).text or ""))]


def with_endings_shown(diff: str) -> str:
    """For a harness's own diff. Lines that differ only in their endings would look the same."""
    endings = {line.endswith("\r") for line in re.findall(r"(?m)^(?!--- |\+\+\+ )[+-].*", diff)}
    return diff.replace("\r\n", "␍\n") if len(endings) > 1 else diff


def _change(file: File, summary: str, before: str, after: str) -> Change:
    rows = [f"--- {file.path if file.exists else '/dev/null'}", f"+++ {file.path}"]
    if file.exists and file.text is None:
        rows.append(f"[What the file holds now is left out: {file.oddity}.]")
    for line in list(difflib.unified_diff(_lines(_with_lf(before)), _lines(_with_lf(after))))[2:]:
        rows += [line[:-1]] if line.endswith("\n") else [line, _NO_NEWLINE]
    return Change(summary, "\n".join(rows))


def _unseen_changes(before: str, after: str) -> Iterable[str]:
    if (old := _endings(before)) and (new := _endings(after)) and old != new:
        yield f"changes its line endings from {old} to {new}"
    mark = codecs.BOM_UTF8.decode()
    if before and before.startswith(mark) != after.startswith(mark):
        yield f"{'adds a' if after.startswith(mark) else 'removes its'} byte order mark"


def _endings(text: str) -> str:
    crlf, every = text.count("\r\n"), text.count("\n")
    return "" if not every else "LF" if not crlf else "CRLF" if crlf == every else "mixed"


def _with_lf(text: str) -> str:
    return text.replace("\r\n", "\n")


def _lines(text: str) -> list[str]:
    """Unlike `splitlines`, this takes a form feed or a lone CR for part of its line."""
    return re.findall(r".*\n|.+", text)
