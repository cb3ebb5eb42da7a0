"""Which git checkout a folder is in, read from git's own files, so that no process is needed."""

import contextlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from callboard.core.text import readable
from callboard.system.files import start_of

_BRANCH = b"ref: refs/heads/"
# What HEAD says in a repository that keeps its references in tables.
_IN_TABLES = _BRANCH + b".invalid"
# After `--separate-git-dir`, git keeps no way back to the main checkout. So we note those that we have seen,
# by their git folders, and write the path in this file among git's own on each worktree that we make.
MAIN_NOTE = "callboard-main"
_main_checkouts: dict[Path, Path] = {}


@dataclass(frozen=True, slots=True)
class Head:
    branch: str | None = None
    detached: str | None = None


@dataclass(frozen=True, slots=True)
class Checkout:
    """A repository's main working tree, a linked one, or the folder of a bare repository."""

    top: Path
    git_dir: Path
    # What all of a repository's worktrees share.
    common_dir: Path

    @property
    def is_linked(self) -> bool:
        return self.git_dir != self.common_dir

    @property
    def is_bare(self) -> bool:
        return not self.is_linked and _is_bare(self.git_dir)

    @property
    def repository(self) -> Path:
        """The main working tree, or the repository's own folder where it is bare."""
        if not self.is_linked:
            return self.top
        common_dir = self.common_dir
        return next((top for top in self._may_be_main() if _git_dir_of(top) == common_dir), common_dir)

    def _may_be_main(self) -> Iterator[Path]:
        yield self.common_dir.parent
        # A submodule keeps its repository inside its parent's, and notes the way back.
        if way_back := _core_setting(self.common_dir, b"worktree"):
            yield real(self.common_dir / os.fsdecode(way_back))
        if noted := _read(self.git_dir / MAIN_NOTE):
            yield Path(os.fsdecode(noted))
        if seen := _main_checkouts.get(self.common_dir):
            yield seen

    @property
    def head_file(self) -> Path:
        """The file that a change of branch writes."""
        tables = self.git_dir / "reftable" / "tables.list"
        return tables if os.path.lexists(tables) else self.git_dir / "HEAD"

    def may_have_moved(self, since: float) -> bool:
        """Whether HEAD's reflog has been written since then."""
        for file in (self.git_dir / "logs" / "HEAD", self.head_file):
            with contextlib.suppress(OSError):
                return file.stat().st_mtime >= since
        return True

    @property
    def merging(self) -> str | None:
        """The commit that is being merged."""
        found = re.match(rb"[0-9a-f]{40,64}", _read(self.git_dir / "MERGE_HEAD"))
        return found[0].decode() if found else None

    @property
    def rebasing(self) -> bytes | None:
        """The branch that is being rebased."""
        name = b"".join(_read(self.git_dir / each / "head-name") for each in ("rebase-merge", "rebase-apply"))
        return name.removeprefix(b"refs/heads/") if name.startswith(b"refs/heads/") else None

    def head(self) -> Head | None:
        """None where only git can tell."""
        content = _read(self.git_dir / "HEAD")
        if content.startswith(_BRANCH) and content != _IN_TABLES:
            return Head(branch=shown(content.removeprefix(_BRANCH)))
        return Head(detached=content[:7].decode()) if re.fullmatch(rb"[0-9a-f]{40,64}", content) else None


def checkout_of(folder: str | Path) -> Checkout | None:
    start = real(folder)
    for top in (start, *start.parents):
        if git_dir := _git_dir_of(top):
            if top != start and is_home(top) and not _tracks_files_in(git_dir, start.relative_to(top)):
                # A repository of dotfiles doesn't make one project of all that is in the home folder.
                return None
            common_dir = real(git_dir / os.fsdecode(_read(git_dir / "commondir")))
            if git_dir == common_dir and git_dir.parent != top:
                _main_checkouts[git_dir] = top
            return Checkout(top, git_dir, common_dir)
        if is_git_dir(top) and _is_bare(top) and _git_dir_of(top.parent) != top:
            return Checkout(top, top, top)
    return None


def is_git_dir(folder: Path) -> bool:
    return all(os.path.lexists(folder / name) for name in ("HEAD", "objects", "refs"))


def is_home(folder: Path) -> bool:
    return folder == real(os.path.expanduser("~"))  # noqa: PTH111  (never raises)


def real(folder: str | Path) -> Path:
    """Resolves symbolic links. Unlike `Path.resolve`, it doesn't raise for a loop of them."""
    return Path(os.path.realpath(folder))


def shown(name: bytes | str | Path) -> str:
    """A file or branch may be named with any bytes, and JSON and terminals take only some."""
    text = os.fsencode(name).decode(errors="backslashreplace")
    return readable(text.replace("\n", "␊").replace("\t", "␉"))


def _git_dir_of(top: Path) -> Path | None:
    dot_git = top / ".git"
    if (pointer := _read(dot_git)).startswith(b"gitdir: ") and b"\0" not in pointer:
        dot_git = top / os.fsdecode(pointer.removeprefix(b"gitdir: "))
    return real(dot_git) if os.path.lexists(dot_git / "HEAD") else None


def _is_bare(git_dir: Path) -> bool:
    return _core_setting(git_dir, b"bare").lower() in (b"true", b"yes", b"on", b"1")


def _core_setting(git_dir: Path, name: bytes) -> bytes:
    """As git writes it. `git sparse-checkout` moves these to config.worktree."""
    config = b"\n".join(_read(git_dir / file) for file in ("config.worktree", "config"))
    found = re.search(rb'(?mi)^\s*%s *= *"?(.*?)"?\r?$' % name, config)
    return re.sub(rb"\\(.)", rb"\1", found[1]) if found else b""


def _tracks_files_in(git_dir: Path, folder: Path) -> bool:
    index = _read(git_dir / "index", most=1 << 22)
    if index.startswith(b"DIRC\0\0\0\4"):
        # This version leaves out the start that a path shares with the one before it.
        return folder.parts[0].startswith(".") or os.fsencode(f"{folder.parts[0]}/") in index
    # Each path follows its length, in two bytes.
    return bool(re.search(rb"(?s)\0." + re.escape(os.fsencode(f"{folder.as_posix()}/")), index))


def _read(path: Path, most: int = 65536) -> bytes:
    return start_of(path, most).rstrip(b"\r\n")
