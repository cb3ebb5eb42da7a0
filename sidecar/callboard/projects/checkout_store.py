"""What is stored about one checkout: its last snapshot, and each session's edits. Every method blocks."""

import contextlib
import hashlib
import logging
import os
import shutil
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct, structs

from callboard.core.place import Changes
from callboard.errors import Refusal
from callboard.projects import attribution, comparing, snapshot
from callboard.projects.attribution import Attribution, Candidate
from callboard.projects.checkout import Checkout, shown
from callboard.projects.comparing import Change
from callboard.projects.snapshot import Snapshot
from callboard.projects.versions import FileDiff, Pairs, Version, Versions
from callboard.system.files import write_whole

log = logging.getLogger(__name__)

SWEEP_EVERY = 3600


class StoredChanges(Struct, frozen=True):
    """Replaced whole and never changed, so the event loop may read one while a thread makes the next."""

    common_dir: bytes = b""
    last: Snapshot | None = None
    attributions: dict[str, Attribution] = msgspec.field(name="ledgers", default_factory=dict)


class Scan(NamedTuple):
    common_dir: Path
    since: float
    snapshot: Snapshot
    changes: list[Change]


def folder_name(top: str) -> str:
    return hashlib.sha256(top.encode()).hexdigest()[:16]


class CheckoutStore:
    def __init__(self, folder: Path) -> None:
        self._folder, self._file = folder, folder / "book"
        self._swept_at = 0.0
        try:
            self.stored = msgspec.msgpack.decode(self._file.read_bytes(), type=StoredChanges)
        except (OSError, msgspec.DecodeError) as error:
            if not isinstance(error, FileNotFoundError):
                log.warning("%s can't be read, so its sessions' diffs start afresh: %s", self._file, error)
            self.stored = StoredChanges()

    @property
    def common_dir(self) -> Path:
        return Path(os.fsdecode(self.stored.common_dir))

    @property
    def versions(self) -> Versions:
        return Versions(self._folder, self.common_dir)

    def files_of(self, session_id: str) -> Attribution:
        return self.stored.attributions.get(session_id, {})

    def scan(self, checkout: Checkout, earliest: float) -> Scan:
        """What has changed since the last scan, or else since the `earliest` that anyone was at work."""
        with self._on_disk():
            last = self.stored.last or snapshot.as_committed_at(checkout, earliest)
            now = snapshot.take(checkout, Versions(self._folder, checkout.common_dir), last)
            return Scan(checkout.common_dir, last.taken_at, now, list(comparing.changes(checkout, last, now)))

    def record(self, scan: Scan, candidates: Mapping[str, Candidate]) -> None:
        versions = Versions(self._folder, scan.common_dir)
        attributions = {session_id: dict(each) for session_id, each in self.stored.attributions.items()}
        with self._on_disk():
            attribution.record(attributions, scan.changes, candidates, scan.since, versions)
        self._save(StoredChanges(os.fsencode(scan.common_dir), scan.snapshot, attributions))

    def compare(self, pairs: Pairs) -> list[FileDiff]:
        with self._on_disk():
            return self.versions.compare(pairs)

    def patch(self, pairs: Pairs) -> bytes:
        with self._on_disk():
            return self.versions.patch(pairs)

    def sizes(self, session_id: str) -> tuple[Changes | None, Changes | None]:
        """The size of all the session's work, and of the part that is not reviewed."""
        files = self.files_of(session_id)
        whole, fresh = attribution.whole(files), attribution.unreviewed(files)
        size = size_of(self.compare(whole))
        return size, size if fresh == whole else size_of(self.compare(fresh))

    def review(self, session_id: str, seen: Mapping[str, Version] | None) -> None:
        """`seen` has the versions that were shown, by path. Without it, the latest are taken as seen."""
        marked = {
            path: structs.replace(
                edit, reviewed=edit.after if seen is None else seen.get(shown(path), edit.reviewed)
            )
            for path, edit in self.files_of(session_id).items()
        }
        if seen is not None:
            # A version that git doesn't have would spoil every later diff.
            self.compare(attribution.unreviewed(marked))
        self._save(structs.replace(self.stored, attributions=self.stored.attributions | {session_id: marked}))

    def retain_only(self, session_ids: set[str]) -> None:
        if not session_ids:
            self.stored = StoredChanges()
            shutil.rmtree(self._folder, ignore_errors=True)
        elif self.stored.attributions.keys() - session_ids:
            remaining = {name: each for name, each in self.stored.attributions.items() if name in session_ids}
            self._save(structs.replace(self.stored, attributions=remaining))

    def _save(self, stored: StoredChanges) -> None:
        with self._on_disk():
            self._folder.mkdir(parents=True, exist_ok=True)
            write_whole(self._file, msgspec.msgpack.encode(stored))
        self.stored = stored
        if time.time() > self._swept_at + SWEEP_EVERY:
            self._swept_at = time.time()
            file_edits = [edit for each in stored.attributions.values() for edit in each.values()]
            needed = {side or "" for edit in file_edits for side in (edit.before, edit.after, edit.reviewed)}
            dirty = stored.last.dirty.values() if stored.last else ()
            self.versions.sweep(needed | {each.now for each in dirty})

    @contextlib.contextmanager
    def _on_disk(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cause = f"Can't use {shown(error.filename or self._folder)}: {error.strerror}."
            raise Refusal("store_failed", cause) from None


def size_of(files: list[FileDiff]) -> Changes | None:
    added, removed = sum(file.added for file in files), sum(file.removed for file in files)
    return Changes(files=len(files), added=added, removed=removed) if files else None
