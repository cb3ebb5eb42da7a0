"""What a checkout holds at one moment: its commit, and the few files that differ from that. It all blocks."""

import os
import re
import stat
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct

from callboard.errors import Refusal
from callboard.projects.checkout import Checkout, is_home, shown
from callboard.projects.git import ask, commit_of, fields, git
from callboard.projects.versions import ABSENT, Version, Versions, version
from callboard.system.files import changed_at

LARGEST_FILE = 4 * 1024 * 1024
MOST_UNTRACKED = 2000
# A file that changed this few seconds ago could change again without a new time stamp.
UNSETTLED = 2
_LINK = b"120000"
_MADE = re.compile(r"commit(?! \(merge)|cherry-pick|revert|am:")


class Dirty(Struct):
    committed: Version
    now: Version = ABSENT
    stamp: str = ""


class Snapshot(Struct):
    taken_at: float
    # None before the first commit.
    commit: str | None
    dirty: dict[bytes, Dirty] = {}
    notes: list[str] = []


@dataclass(frozen=True, slots=True)
class Change:
    path: bytes
    old: Version
    new: Version
    at: float
    # It is out of sight, and not gone: git ignores it now, or it is one of too many.
    is_hidden: bool = False


def take(checkout: Checkout, versions: Versions, last: Snapshot) -> Snapshot:
    """A file may go between being listed and being read, so it gets a few tries."""
    for _ in range(2):
        try:
            return _take(checkout.top, versions, last)
        except Refusal as refusal:
            if refusal.code != "git_failed":
                raise
    return _take(checkout.top, versions, last)


def as_committed_at(checkout: Checkout, moment: float) -> Snapshot:
    """Stands in for a snapshot that was never taken."""
    commit = commit_of(checkout.top, f"HEAD@{{{int(moment) - 1}}}") or commit_of(checkout.top, "HEAD")
    return Snapshot(taken_at=moment, commit=commit)


def changes(checkout: Checkout, old: Snapshot, new: Snapshot) -> Iterator[Change]:
    """What was written here between the two. What a pull, a reset or another branch brought is left out."""
    top = checkout.top
    moved = _between(top, old.commit, new.commit)
    made_here = _committed_here(top, old) if moved else None
    for path in {*old.dirty, *new.dirty, *moved}:
        was, now = old.dirty.get(path), new.dirty.get(path)
        before, after = moved.get(path) or ((now or old.dirty[path]).committed,) * 2
        if path in moved and made_here is not None:
            if not now and path not in made_here:
                continue
            before, after = made_here.get(path, (after, after))
        before, after = was.now if was else before, now.now if now else after
        if before != after:
            file = top / os.fsdecode(path)
            is_hidden = after == ABSENT and _is_file(_status(file))
            yield Change(path, before, after, min(_changed_at(file), new.taken_at), is_hidden)


def _take(top: Path, versions: Versions, last: Snapshot) -> Snapshot:
    snapshot = Snapshot(taken_at=time.time(), commit=None)
    # Where a repository of dotfiles is told to hide them, they are all else that is in the home folder.
    skips_untracked = is_home(top) and ask(top, "config", "--get", "status.showUntrackedFiles") == "no"
    how = (
        "--branch",
        "--no-ahead-behind",
        f"--untracked-files={'no' if skips_untracked else 'all'}",
        "--no-renames",
        "--ignore-submodules=all",
    )
    modes: dict[bytes, bytes] = {}
    untracked = []
    for line in fields(git(top, "status", "--porcelain=v2", "-z", *how)):
        if line.startswith(b"# branch.oid ") and not line.endswith(b"(initial)"):
            snapshot.commit = line.split()[-1].decode()
        elif line.startswith(b"1 "):
            _, _, _, mode, _, mode_now, name, _, path = line.split(b" ", 8)
            snapshot.dirty[path], modes[path] = Dirty(version(mode, name)), mode_now
        elif line.startswith(b"u "):
            _, _, _, _, mode, _, mode_now, _, name, _, path = line.split(b" ", 10)
            snapshot.dirty[path], modes[path] = Dirty(version(mode, name)), mode_now
        elif line.startswith(b"? ") and not line.endswith(b"/"):
            untracked.append(line[2:])
    if skips_untracked:
        snapshot.notes.append("Untracked files are left out, as status.showUntrackedFiles says.")
    for path in _few_enough(untracked, snapshot.notes):
        snapshot.dirty.setdefault(path, Dirty(ABSENT))
    _read(top, versions, snapshot, last, modes)
    return snapshot


def _few_enough(untracked: list[bytes], notes: list[str]) -> list[bytes]:
    """A folder that should have been ignored is left out, and hides nothing else."""
    by_folder = Counter(map(_first_folder, untracked))
    while by_folder.total() > MOST_UNTRACKED:
        folder, count = by_folder.most_common(1)[0]
        del by_folder[folder]
        where = f"{shown(folder)}/" if folder else "the top folder"
        notes.append(f"{count:,} untracked files in {where} are left out. Have git ignore them, or add them.")
    return [path for path in untracked if _first_folder(path) in by_folder]


def _first_folder(path: bytes) -> bytes:
    return path[: max(path.find(b"/"), 0)]


def _read(
    top: Path, versions: Versions, snapshot: Snapshot, last: Snapshot, modes: dict[bytes, bytes]
) -> None:
    files: list[bytes] = []
    others: dict[bytes, bytes] = {}
    for path, dirty in snapshot.dirty.items():
        file = top / os.fsdecode(path)
        if (found := _status(file)) is None or not _is_file(found):
            continue
        stamp = f"{found.st_size} {found.st_mtime_ns} {found.st_ctime_ns} {found.st_ino}"
        dirty.stamp = stamp if changed_at(found) < snapshot.taken_at - UNSETTLED else ""
        if (known := last.dirty.get(path)) and known.stamp == stamp:
            dirty.now = known.now
        elif stat.S_ISLNK(found.st_mode):
            modes[path], others[path] = _LINK, os.fsencode(os.readlink(file))  # noqa: PTH115  (as it is spelt)
        else:
            if not modes.get(path, b"").startswith(b"100"):
                modes[path] = b"100755" if found.st_mode & stat.S_IXUSR else b"100644"
            if found.st_size <= LARGEST_FILE and os.access(file, os.R_OK):
                files.append(path)
            else:
                # The NUL makes it binary to git, and the rest makes it differ when the file does.
                others[path] = b"\0%d bytes, written at %d" % (found.st_size, found.st_mtime_ns)
    names = versions.keep_files(top, files) + versions.keep(list(others.values()))
    for path, name in zip([*files, *others], names, strict=True):
        snapshot.dirty[path].now = version(modes[path], name)


def _between(top: Path, old: str | None, new: str | None) -> dict[bytes, tuple[Version, Version]]:
    if old == new:
        return {}
    empty = "" if old and new else git(top, "hash-object", "-t", "tree", "--stdin").decode().strip()
    try:
        parts = fields(git(top, "diff-tree", "-r", "-z", "--no-renames", old or empty, new or empty))
    except Refusal:
        if old and not commit_of(top, old):
            # Git has cleared that commit away, or this is a new repository in the same place.
            return {}
        raise
    return dict(_sides(parts))


def _committed_here(top: Path, since: Snapshot) -> dict[bytes, tuple[Version, Version]] | None:
    """Each file before the first and after the last commit made in this checkout. None without a reflog."""
    how = ("--walk-reflogs", f"--since=@{int(since.taken_at) - 1}", "--date=unix", "--format=%H %gd %gs")
    listed = since.commit and ask(top, "log", *how, "HEAD", "--")
    moves = re.findall(r"(?m)^(\w+) \S*@\{(\d+)\} (.*)", listed or "")[::-1]
    if not moves:
        return None
    # The log counts whole seconds, so it may start with moves that the snapshot has seen.
    seen = (
        n
        for n, (commit, at, _) in enumerate(moves, 1)
        if commit == since.commit and int(at) <= since.taken_at
    )
    moves = moves[next(seen, 0) :]
    froms = [since.commit, *(commit for commit, _, _ in moves)]
    steps = "".join(
        f"{to} {start}\n" for (to, _, why), start in zip(moves, froms, strict=False) if _MADE.match(why)
    )
    parts = fields(
        git(top, "diff-tree", "--stdin", "--no-commit-id", "-r", "-z", "--no-renames", stdin=steps.encode())
    )
    made: dict[bytes, tuple[Version, Version]] = {}
    for path, sides in _sides(parts):
        made[path] = (made.get(path, sides)[0], sides[1])
    return made


def _sides(raw: list[bytes]) -> Iterator[tuple[bytes, tuple[Version, Version]]]:
    for about, path in zip(raw[::2], raw[1::2], strict=True):
        old_mode, new_mode, old_name, new_name, _ = about[1:].split()
        yield path, (version(old_mode, old_name), version(new_mode, new_name))


def _changed_at(file: Path) -> float:
    """For one that is gone, when its folder last changed."""
    return next(
        (changed_at(found) for each in (file, *file.parents) if (found := _status(each))), time.time()
    )


def _status(file: Path) -> os.stat_result | None:
    try:
        return file.lstat()
    except OSError:
        return None


def _is_file(found: os.stat_result | None) -> bool:
    return found is not None and (stat.S_ISREG(found.st_mode) or stat.S_ISLNK(found.st_mode))
