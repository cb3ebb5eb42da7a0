"""What is stored about one checkout: its last snapshot, and each session's ledger. Every method blocks."""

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
from callboard.projects import comparing, ledger, snapshot
from callboard.projects.checkout import Checkout, shown
from callboard.projects.comparing import Change
from callboard.projects.diff import FileDiff
from callboard.projects.ledger import Ledger, Worker
from callboard.projects.snapshot import Snapshot
from callboard.projects.versions import Pairs, Version, Versions
from callboard.system.files import write_whole

log = logging.getLogger(__name__)

SWEEP_EVERY = 3600


class Pages(Struct, frozen=True):
    """Replaced whole and never changed, so the event loop may read one while a thread makes the next."""

    common_dir: bytes = b""
    last: Snapshot | None = None
    ledgers: dict[str, Ledger] = {}


class Survey(NamedTuple):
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
            self.pages = msgspec.msgpack.decode(self._file.read_bytes(), type=Pages)
        except (OSError, msgspec.DecodeError) as error:
            if not isinstance(error, FileNotFoundError):
                log.warning("%s can't be read, so its sessions' diffs start afresh: %s", self._file, error)
            self.pages = Pages()

    @property
    def common_dir(self) -> Path:
        return Path(os.fsdecode(self.pages.common_dir))

    @property
    def versions(self) -> Versions:
        return Versions(self._folder, self.common_dir)

    def ledger(self, session_id: str) -> Ledger:
        return self.pages.ledgers.get(session_id, {})

    def survey(self, checkout: Checkout, earliest: float) -> Survey:
        """What has changed since the last one, or else since the `earliest` that anyone was at work."""
        with self._on_disk():
            last = self.pages.last or snapshot.as_committed_at(checkout, earliest)
            now = snapshot.take(checkout, Versions(self._folder, checkout.common_dir), last)
            return Survey(
                checkout.common_dir, last.taken_at, now, list(comparing.changes(checkout, last, now))
            )

    def enter(self, survey: Survey, workers: Mapping[str, Worker]) -> None:
        carry = Versions(self._folder, survey.common_dir).carry
        ledgers = {session_id: dict(each) for session_id, each in self.pages.ledgers.items()}
        with self._on_disk():
            ledger.enter(ledgers, survey.changes, workers, survey.since, carry)
        self._keep(Pages(os.fsencode(survey.common_dir), survey.snapshot, ledgers))

    def compare(self, pairs: Pairs) -> list[FileDiff]:
        with self._on_disk():
            return self.versions.compare(pairs)

    def patch(self, pairs: Pairs) -> bytes:
        with self._on_disk():
            return self.versions.patch(pairs)

    def sizes(self, session_id: str) -> tuple[Changes | None, Changes | None]:
        """Of all its work, and of what is not reviewed."""
        whole, fresh = ledger.whole(self.ledger(session_id)), ledger.unreviewed(self.ledger(session_id))
        size = size_of(self.compare(whole))
        return size, size if fresh == whole else size_of(self.compare(fresh))

    def review(self, session_id: str, seen: Mapping[str, Version] | None) -> None:
        """`seen` has the versions that were shown, by path. Without it, the latest are taken as seen."""
        marked = {
            path: structs.replace(
                touch, reviewed=touch.after if seen is None else seen.get(shown(path), touch.reviewed)
            )
            for path, touch in self.ledger(session_id).items()
        }
        if seen is not None:
            # A version that git doesn't have would spoil every later diff.
            self.compare(ledger.unreviewed(marked))
        self._keep(structs.replace(self.pages, ledgers=self.pages.ledgers | {session_id: marked}))

    def keep_only(self, session_ids: set[str]) -> None:
        if not session_ids:
            self.pages = Pages()
            shutil.rmtree(self._folder, ignore_errors=True)
        elif self.pages.ledgers.keys() - session_ids:
            kept = {name: each for name, each in self.pages.ledgers.items() if name in session_ids}
            self._keep(structs.replace(self.pages, ledgers=kept))

    def _keep(self, pages: Pages) -> None:
        with self._on_disk():
            self._folder.mkdir(parents=True, exist_ok=True)
            write_whole(self._file, msgspec.msgpack.encode(pages))
        self.pages = pages
        if time.time() > self._swept_at + SWEEP_EVERY:
            self._swept_at = time.time()
            touches = [touch for each in pages.ledgers.values() for touch in each.values()]
            needed = {side or "" for touch in touches for side in (touch.before, touch.after, touch.reviewed)}
            self.versions.sweep(
                needed | {each.now for each in (pages.last.dirty if pages.last else {}).values()}
            )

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
