"""Finds the transcripts under the roots, and says which of them may have changed."""

import os
import time
from collections.abc import Generator, Iterator
from pathlib import Path

import watchfiles

from callboard.harnesses.reading import readers
from callboard.history.messages import Root
from callboard.system.files import with_slashes

# Folders that link to each other must end somewhere.
DEEPEST = 7
# Without a watch, in seconds: the least time between searches, and how many times its cost the pause is.
SEARCH_EVERY = 2
SEARCH_SHARE = 50
# An OS that is flooded drops events without a word. After a flood, everything is looked at.
FLOOD = 2000

Watch = Generator[set[tuple[watchfiles.Change, str]], None, None]


class Watcher:
    def __init__(self, roots: list[Root]) -> None:
        self.roots = roots
        # Why there is no watch, and the folders that can't be listed.
        self.trouble: str | None = None
        self.unreadable: dict[str, str] = {}
        self._watches: list[Watch] = []
        self._watched: tuple[list[str], list[str]] | None = None
        self._search_at = 0.0

    def root_of(self, path: str) -> Root | None:
        """None unless the path is that of a transcript."""
        for root in self.roots:
            start = with_slashes(f"{root.path}/")
            if path.startswith(start) and readers()[root.harness].pattern.fullmatch(path, len(start)):
                return root
        return None

    def changes(self, *, is_awaited: bool) -> set[str] | None:
        """The paths that have changed since the last call. None is for anything: then call `everything`."""
        if self._watched is None:
            return None
        if self.trouble:
            return None if is_awaited or time.monotonic() > self._search_at else set()
        paths: set[str] = set()
        try:
            for watch in self._watches:
                paths.update(with_slashes(path) for _, path in next(watch))
        except (OSError, RuntimeError):
            # It ran out of watches, or met a name that is not UTF-8.
            self._watched = None
            return None
        if len(paths) > FLOOD or (paths and self._folders() != self._watched):
            return None
        return paths

    def everything(self) -> Iterator[str]:
        if (folders := self._folders()) != self._watched:
            self._watch(*folders)
        began = time.monotonic()
        self.unreadable = {}
        for root in self.roots:
            yield from self._files(root.path, 0)
            for name in readers()[root.harness].folders:
                yield from self._files(f"{root.path}/{name}", DEEPEST)
        self._search_at = time.monotonic() + max(SEARCH_EVERY, SEARCH_SHARE * (time.monotonic() - began))

    def inside(self, path: str) -> Iterator[str]:
        """A folder can be filled before its watch starts, or be moved in whole."""
        if any(path.startswith(with_slashes(f"{tree}/")) for tree in (self._watched or ([], []))[0]):
            yield from self._files(path, DEEPEST)

    def _files(self, folder: str, depth: int) -> Iterator[str]:
        try:
            with os.scandir(folder) as listing:
                entries = list(listing)
        except (FileNotFoundError, NotADirectoryError):
            return
        except OSError as error:
            self.unreadable[folder] = error.strerror or ""
            return
        for entry in entries:
            # Unlike the entry's own test, this one is quiet about a link that leads nowhere.
            if not (os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()):  # noqa: PTH112
                yield with_slashes(entry.path)
            elif depth:
                yield from self._files(entry.path, depth - 1)

    def _folders(self) -> tuple[list[str], list[str]]:
        """The folders to watch with all beneath them, and alone. A missing one is awaited from above."""
        trees = {Path(root.path, name) for root in self.roots for name in readers()[root.harness].folders}
        found = {tree for tree in trees if os.path.isdir(tree)}  # noqa: PTH112
        flat = {nearest_folder(Path(root.path)) for root in self.roots}
        return sorted(map(str, found)), sorted(map(str, flat))

    def _watch(self, trees: list[str], flat: list[str]) -> None:
        for watch in self._watches:
            watch.close()
        self._watches, self._watched, self.trouble = [], (trees, flat), None
        try:
            both = ((trees, True), (flat, False))
            self._watches = [_started_watch(folders, is_recursive=deep) for folders, deep in both if folders]
        except (OSError, RuntimeError) as error:
            self.trouble = str(error)


def _started_watch(folders: list[str], *, is_recursive: bool) -> Watch:
    """Each step of it gives, within a millisecond, what has changed since the step before."""
    watch = watchfiles.watch(
        *folders,
        recursive=is_recursive,
        watch_filter=None,
        debounce=0,
        step=1,
        rust_timeout=1,
        yield_on_timeout=True,
        # Left unsaid, these would come from the environment.
        debug=False,
        force_polling=False,
        ignore_permission_denied=False,
    )
    # The first step starts it. The search that follows finds whatever that step saw.
    next(watch)
    return watch


def nearest_folder(path: Path) -> Path:
    return next(each for each in (path, *path.parents) if os.path.isdir(each))  # noqa: PTH112
