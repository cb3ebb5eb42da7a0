"""Which instruction and memory files a harness loads in a folder. Each harness has its own rules for that.

Everything here blocks.
"""

import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from callboard.core.text import is_unicode
from callboard.core.wire import Wire
from callboard.system.files import start_of

Scope = Literal["managed", "user", "project", "local", "memory", "extension", "settings"]

# How much of a file is read for its imports, and how many folders below are searched.
MOST_BYTES = 4 << 20
MOST_FOLDERS = 2000

_CODE = re.compile(r"(`+).*?\1", re.DOTALL)
_NOT_SEARCHED = ("node_modules", "target", "vendor", "venv", "dist", "build", "__pycache__")


class InstructionFile(Wire, kw_only=True):
    harness: str
    path: Annotated[str, Meta(description="Or a URL.")]
    scope: Scope
    loaded: Annotated[bool, Meta(description="It is given to the model at the start.")]
    reason: Annotated[str, Meta(description="Why it is not loaded, or not whole.")] = ""
    bytes: int | None = None
    imported_by: str | None = None


@dataclass(slots=True)
class Listing:
    harness: str
    cwd: Path
    # The files of the harness's account.
    account: Path
    env: Mapping[str, str]
    # What people name such files, for one harness or another.
    usual_names: list[str]
    files: list[InstructionFile] = field(default_factory=list)
    # By what they resolve to.
    _loaded: dict[str, Path] = field(default_factory=dict)
    _listed: set[Path] = field(default_factory=set)

    def add(
        self,
        path: Path,
        scope: Scope,
        skip: str = "",
        *,
        note: str = "",
        by: Path | None = None,
        once: bool = True,
    ) -> bool:
        """Returns whether it is loaded. With `once`, a second name for a file that is loaded is not."""
        if path in self._listed or not os.path.lexists(path) or not is_unicode(str(path)):
            return False
        self._listed.add(path)
        real = os.path.realpath(path)
        repeated = f"It is the same file as {self._loaded[real]}." if once and real in self._loaded else ""
        reason = _fault(path) or repeated or skip
        self.files.append(
            InstructionFile(
                harness=self.harness,
                path=str(path),
                scope=scope,
                loaded=not reason,
                reason=reason or note,
                bytes=size_of(path),
                imported_by=str(by) if by else None,
            )
        )
        if not reason:
            self._loaded[real] = path
        return not reason

    def add_with_imports(
        self,
        path: Path,
        scope: Scope,
        skip: str,
        imports: Callable[[Path], Iterable[tuple[Path, str]]],
        hops: int,
        by: Path | None = None,
    ) -> None:
        """`imports` gives the files that one names, each with any reason to skip it."""
        if self.add(path, scope, skip, by=by):
            for each, reason in imports(path):
                too_deep = "" if hops else "It is too many imports away."
                self.add_with_imports(each, scope, reason or too_deep, imports, hops - 1, path)

    def add_the_rest(self, names: Iterable[str], *, above: str, below: str) -> None:
        """What someone might expect to be loaded. `names` are the harness's own, and the rest are reasons."""
        names = list(names)
        other = f"It reads only {', '.join(names)}."
        for folder in [*reversed(self.cwd.parents), self.cwd]:
            for name in dict.fromkeys([*names, *self.usual_names]):
                self.add(folder / name, "project", above if name in names else other)
        for folder in islice(_folders_below(self.cwd), MOST_FOLDERS):
            for name in names:
                self.add(folder / name, "project", below)


def _fault(path: Path) -> str:
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            return "It is not a file."
        with path.open("rb") as file:
            return "" if file.read(MOST_BYTES).strip() else "It is empty."
    except FileNotFoundError:
        return "It is a link to nothing."
    except OSError as error:
        return f"It can't be read: {error.strerror}."


def size_of(path: Path) -> int | None:
    """None for what is no file."""
    return os.path.getsize(path) if os.path.isfile(path) else None  # noqa: PTH113, PTH202  (never raise)


def text_of(path: Path) -> str:
    return start_of(path, MOST_BYTES).decode("utf-8-sig", errors="replace") if size_of(path) else ""


def mentions(path: Path) -> list[str]:
    """What follows each `@` that starts a word, outside code."""
    return re.findall(r"(?<!\S)@((?:\\ |[^\s\0])+)", _CODE.sub(" ", text_of(path)))


def up_to_root(folder: Path, markers: Iterable[str]) -> list[Path]:
    """From the nearest folder that holds a marker down to this one. Without any, just this one."""
    chain = [folder, *folder.parents]
    markers = list(markers)
    marked = (n for n, each in enumerate(chain) if any(os.path.lexists(each / name) for name in markers))
    return chain[next(marked, 0) :: -1]


def main_checkout(folder: Path) -> Path:
    """The repository that a folder or its worktree belongs to. Outside git, the folder."""
    top = up_to_root(folder, [".git"])[0]
    linked = re.match(r"gitdir: (.+)/\.git/worktrees/[^/]+$", text_of(top / ".git").strip())
    return Path(os.path.realpath(top / linked[1])) if linked else top


def _folders_below(top: Path) -> Iterator[Path]:
    """The nearest first."""
    queue = [top]
    for folder in queue:
        names = next(os.walk(folder), ("", [], []))[1]
        for name in sorted(name for name in names if name[0] != "." and name not in _NOT_SEARCHED):
            if not (folder / name).is_symlink():
                queue.append(folder / name)
                yield folder / name
