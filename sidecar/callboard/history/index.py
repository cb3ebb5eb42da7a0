"""Keeps the index the same as the transcripts: what waits to be read, and the reading of it."""

import logging
import os
import sqlite3
import time
from collections.abc import Iterable

import msgspec

from callboard.harnesses.reading import MISSHAPEN, Transcript, readers
from callboard.harnesses.steps import Notes
from callboard.history.messages import Report, Root
from callboard.history.watcher import Watcher
from callboard.history.writer import KnownFile, Writer

log = logging.getLogger(__name__)

MOST_WARNINGS = 5
# What opening a transcript costs, in the bytes that could be read in that time.
OPENING_COST = 64 << 10
# A file's name has at least this much of its conversation's id.
ID_IN_NAME = 8

Key = tuple[str, str]


class Index:
    def __init__(self, writer: Writer, roots: list[Root]) -> None:
        self._writer, self._watcher = writer, Watcher(roots)
        self._known = writer.known(roots)
        # By path and member, with the bytes still to read. The last is read first.
        self._waiting: dict[Key, tuple[Transcript, Root, int]] = {}
        self._unreadable: dict[str, str] = {}
        self._read_bytes = self.unread_bytes = 0

    @property
    def backlog(self) -> int:
        return self.unread_bytes + OPENING_COST * len(self._waiting)

    def waits(self, conversation: str) -> list[Key]:
        """The transcripts that may be of this conversation, and are not read yet."""
        start = conversation[:ID_IN_NAME]
        return [key for key in self._waiting if start in (key[1] or key[0])] if start else []

    def notice_changes(self, *, is_awaited: bool) -> None:
        changed = self._watcher.changes(is_awaited=is_awaited)
        if changed is None:
            self._look_at({*self._watcher.everything(), *self._known, *self._unreadable})
            return
        paths = {*self._unreadable} if is_awaited else set()
        for path in changed:
            paths.update(reader.file_behind(path) for reader in readers().values())
            if not self._watcher.root_of(path):
                paths.update(self._watcher.inside(path))
                if not os.path.lexists(path):
                    # It may have been a folder, whose files go without a word when it is moved.
                    paths.update(each for each in self._known if each.startswith(f"{path}/"))
        self._look_at(paths)

    def read(self, first: list[Key], seconds: float) -> None:
        """Reads for about this long: the transcripts in `first`, and then the newest."""
        stop_at = time.monotonic() + seconds
        while self._waiting and time.monotonic() < stop_at:
            while first and first[-1] not in self._waiting:
                first.pop()
            self._read_slice(first[-1] if first else next(reversed(self._waiting)))

    def report(self) -> Report:
        """Commits what has been read, and reports on it."""
        if not self._waiting:
            self._read_bytes = 0
        unreadable = sorted((self._watcher.unreadable | self._unreadable).items())
        warnings = [f"{path} can't be read: {reason}." for path, reason in unreadable[:MOST_WARNINGS]]
        if unreadable[MOST_WARNINGS:]:
            warnings.append(f"{len(unreadable) - MOST_WARNINGS} more can't be read.")
        if trouble := self._watcher.trouble:
            warnings.append(f"Transcripts can't be watched, so they are checked every few seconds: {trouble}")
        return Report(
            changed=self._writer.commit(),
            is_busy=bool(self._waiting),
            read_bytes=self._read_bytes,
            total_bytes=self._read_bytes + self.unread_bytes,
            warnings=[warning.encode(errors="replace").decode() for warning in warnings],
        )

    def _look_at(self, paths: Iterable[str]) -> None:
        found = []
        for path in paths:
            if root := self._watcher.root_of(path):
                found += [(file, root) for file in self._changed_in(path, root)]
        for file, root in sorted(found, key=lambda each: each[0].changed_at):
            known = self._known.get(file.path, {}).get(file.member)
            read = self._writer.notes_of(known.id).bookmark.searched if known else 0
            self._wait(file, root, file.size - read if read <= file.size else file.size)

    def _changed_in(self, path: str, root: Root) -> list[Transcript]:
        self._unreadable.pop(path, None)
        try:
            in_file = readers()[root.harness].transcripts_in(path)
        except (FileNotFoundError, NotADirectoryError):
            in_file = []
        except OSError as error:
            self._unreadable[path] = error.strerror or ""
            return []
        known = self._known.get(path, {})
        for member in known.keys() - {file.member for file in in_file}:
            self._writer.forget(known.pop(member).id)
            self._stop_waiting((path, member))
        if not known:
            self._known.pop(path, None)
        return [
            each for each in in_file if each.member not in known or known[each.member].stamp != each.stamp
        ]

    def _wait(self, file: Transcript, root: Root, unread: int) -> None:
        self._stop_waiting(file[:2])
        self._waiting[file[:2]] = (file, root, unread)
        self.unread_bytes += unread

    def _stop_waiting(self, key: Key) -> None:
        if waiting := self._waiting.pop(key, None):
            self.unread_bytes -= waiting[2]

    def _read_slice(self, key: Key) -> None:
        file, root, unread = self._waiting[key]
        self._stop_waiting(key)
        known: KnownFile | None = self._known.get(file.path, {}).get(file.member)
        try:
            reader = readers()[root.harness](file, self._writer.notes_of(known.id) if known else Notes())
            news = reader.read()
            known = known or self._writer.add(root, file)
            self._known.setdefault(file.path, {})[file.member] = known
            self._writer.save(known, root, file, reader.notes, news)
        except FileNotFoundError:
            return
        except OSError as error:
            self._unreadable[file.path] = error.strerror or ""
            return
        except (sqlite3.InterfaceError, sqlite3.ProgrammingError, msgspec.MsgspecError, *MISSHAPEN) as error:
            # One transcript must not keep the others from being read.
            log.warning("%s can't be indexed: %r", file.path, error)
            self._unreadable[file.path] = "it is not in a form that Callboard knows"
            return
        self._read_bytes += max(0, unread - news.unread_bytes)
        if news.unread_bytes:
            self._wait(file, root, news.unread_bytes)
