"""One checkout that sessions work in: who is at work there, and when git is asked what has changed."""

import asyncio
import dataclasses
import math
import os
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import TypeVar

from msgspec import structs

from callboard.errors import Refusal
from callboard.projects.attribution import IN_TURN, Attribution, Candidate, WorkPeriod, WorkState
from callboard.projects.checkout import Checkout, checkout_of, real
from callboard.projects.checkout_store import CheckoutStore
from callboard.projects.comparing import Change
from callboard.projects.git import few_at_once, in_time, off_loop
from callboard.sessions.session import LiveSession
from callboard.sessions.tasks import in_background, to_its_end

T = TypeVar("T")
# The files that a session's transcript says it edited, and when it last did.
Edits = Callable[[LiveSession], Awaitable[dict[str, float]]]

# In seconds: events that come this close together share one scan.
GATHER = 0.05
# After a scan, a checkout is left alone for this many times as long as the scan took.
REST = 3
# An agent may act on an answer for this many seconds before we hear that it has one.
ANSWER_TIMEOUT = 2


class WatchedCheckout:
    def __init__(self, top: Path, folder: Path, edits: Edits, on_change: Callable[[], None]) -> None:
        self.sessions: dict[str, LiveSession] = {}
        # None while nobody runs here, and after the worktree has gone.
        self.checkout: Checkout | None = None
        self._top, self._folder, self._edits, self._on_change = top, folder, edits, on_change
        self._store: CheckoutStore | None = None
        self._periods: dict[str, list[WorkPeriod]] = {}
        # The edits that each session's figures were counted from.
        self._counted: dict[str, Attribution] = {}
        self._lock, self._answered = asyncio.Lock(), asyncio.Event()
        self._is_due = self._is_being_made = False
        self._scanning: asyncio.Task[None] | None = None
        # The scan that has not begun yet. All who ask for one meanwhile share it.
        self._next_scan: asyncio.Task[str | None] | None = None

    def files_of(self, session_id: str) -> Attribution:
        return self._store.files_of(session_id) if self._store else {}

    def is_in_doubt(self, session_id: str) -> bool:
        return any(edit.doubted_since is not None for edit in self.files_of(session_id).values())

    def has_news_of(self, session_id: str) -> bool:
        """Whether it has been at work since the last scan."""
        return bool(self._periods.get(session_id))

    # Who is at work

    def work_state(self, session_id: str) -> WorkState | None:
        periods = self._periods.get(session_id)
        return periods[-1].state if periods and periods[-1].end == math.inf else None

    def set_work_state(self, session_id: str, work_state: WorkState | None, at: float) -> None:
        periods = self._periods.setdefault(session_id, [])
        if was := self.work_state(session_id):
            periods[-1] = dataclasses.replace(periods[-1], end=at)
        if was == "asking":
            periods.append(WorkPeriod("turn", max(periods[-1].start, at - ANSWER_TIMEOUT), at))
            self._answered.set()
        if work_state:
            periods.append(WorkPeriod(work_state, at))

    async def catch_up(self, turns: dict[str, WorkPeriod]) -> None:
        """Scans after a restart, if a turn ended with no time left for its scan."""
        async with self._locked_store() as store:
            scanned_at = store.stored.last.taken_at if store.stored.last else 0
        for session_id, turn in turns.items():
            if turn.end > scanned_at:
                self._periods.setdefault(session_id, []).insert(0, turn)
                self.scan_soon()
        self._on_change()

    @asynccontextmanager
    async def being_made_again(self) -> AsyncIterator[None]:
        """For a worktree that is made again. What differs is nobody's work, so uncommitted edits go."""
        self._is_being_made = True
        try:
            yield
            self.checkout = checkout_of(self._top)
            await self.scan()
        finally:
            self._is_being_made = False

    # Its store

    async def store(self) -> CheckoutStore:
        """This waits for no scan, so it is only for reading."""
        if self._store is None:
            store = await asyncio.to_thread(CheckoutStore, self._folder)
            if self._store is None:
                self._store, self._counted = store, dict(store.stored.attributions)
        return self._store

    async def read(self, work: Callable[..., T], *args: object) -> T:
        """Runs git on the store for a caller who is waiting."""
        async with in_time(self._top, self._folder):
            return await off_loop(work, *args)

    async def change(self, edit: Callable[[CheckoutStore], None]) -> None:
        """Changes the store between two scans, for a caller who is waiting."""

        async def whole() -> None:
            async with self.between_scans() as store:
                await off_loop(edit, store)
                await self._count(store)

        await to_its_end(whole())

    @asynccontextmanager
    async def between_scans(self) -> AsyncIterator[CheckoutStore]:
        """No scan runs during the block. This refuses while one is stuck."""
        async with AsyncExitStack() as stack:
            async with in_time(self._top, self._folder):
                store = await stack.enter_async_context(self._locked_store())
            yield store

    async def forget_removed_sessions(self) -> None:
        async with self._locked_store() as store:
            await asyncio.to_thread(store.retain_only, set(self.sessions))
            await self._count(store)

    @asynccontextmanager
    async def _locked_store(self) -> AsyncIterator[CheckoutStore]:
        async with self._lock:
            yield await self.store()

    # Scanning

    def scan_soon(self) -> None:
        self._is_due = True
        if self._scanning is None or self._scanning.done():
            self._scanning = in_background(self._scan_while_due())

    async def _scan_while_due(self) -> None:
        while self._is_due:
            await asyncio.sleep(GATHER)
            started = time.monotonic()
            if self._is_due:
                await self._shared_scan()
            await asyncio.sleep(min(REST * (time.monotonic() - started), 30))

    async def scan(self) -> str | None:
        """Returns why the scan failed, if it did. What was known then stands, and the cards say so."""
        try:
            async with in_time(self._top, self._folder):
                return await self._shared_scan()
        except Refusal as refusal:
            return self._warn(refusal)

    async def _shared_scan(self) -> str | None:
        self._next_scan = self._next_scan or in_background(self._scan())
        return await asyncio.shield(self._next_scan)

    async def _scan(self) -> str | None:
        async with self._locked_store() as store:
            self._is_due, self._next_scan = False, None
            checkout = self.checkout
            if checkout is None or checkout != checkout_of(checkout.top):
                return None
            try:
                await self._store_changes(store, checkout)
                await self._count(store)
            except Refusal as refusal:
                # A worktree that was removed meanwhile has no changes left to miss.
                return self._warn(refusal) if checkout == checkout_of(checkout.top) else None
            for session in self.sessions.values():
                session.warn("changes", None)
            return None

    def _warn(self, refusal: Refusal) -> str:
        trouble = f"Its changes may be out of date. {refusal.plain}"
        for session in self.sessions.values():
            if session.id in self._periods:
                session.warn("changes", trouble)
        return trouble

    async def _store_changes(self, store: CheckoutStore, checkout: Checkout) -> None:
        starts = [period.start for periods in self._periods.values() for period in periods]
        scan = await few_at_once(checkout.common_dir, store.scan, checkout, min(starts, default=time.time()))
        if self._is_being_made:
            by_git = [dataclasses.replace(each, is_written=False, replaces_old=True) for each in scan.changes]
            scan = scan._replace(changes=by_git)
        await self._wait_for_answers(scan.changes)
        # Only now, because a turn may have begun while git was looking.
        candidates = {session_id: Candidate(list(periods)) for session_id, periods in self._periods.items()}
        for session_id, candidate in list(candidates.items()):
            session = self.sessions.get(session_id)
            was_busy = scan.changes and any(candidate.was_in(each, scan.since, math.inf) for each in IN_TURN)
            if session and (was_busy or self.is_in_doubt(session_id)):
                edits = await off_loop(_within, checkout.top, session.record.cwd, await self._edits(session))
                candidates[session_id] = Candidate(candidate.periods, edits)
        await few_at_once(checkout.common_dir, store.record, scan, candidates)
        self._drop_periods_before(scan.snapshot.taken_at)

    async def _wait_for_answers(self, changes: list[Change]) -> None:
        """A session that still seems to ask may have made the latest changes, which would go to another."""
        latest = max((change.at for change in changes), default=0)
        askers = [name for name in self._periods if self.work_state(name) == "asking"]
        if sum(map(bool, self._periods.values())) < 2:
            return
        with suppress(TimeoutError):
            async with asyncio.timeout(min(ANSWER_TIMEOUT, latest + ANSWER_TIMEOUT - time.time())):
                for name in askers:
                    while self.work_state(name) == "asking" and self._periods[name][-1].start < latest:
                        self._answered.clear()
                        await self._answered.wait()

    def _drop_periods_before(self, moment: float) -> None:
        for session_id, periods in list(self._periods.items()):
            periods[:] = [period for period in periods if period.end > moment]
            session = self.sessions.get(session_id)
            if session is None or (session.state.exited and not periods):
                del self._periods[session_id]

    async def _count(self, store: CheckoutStore) -> None:
        for session_id, session in list(self.sessions.items()):
            if (files := store.files_of(session_id)) != self._counted.get(session_id, {}):
                changes, unreviewed = await few_at_once(store.common_dir, store.sizes, session_id)
                self._counted[session_id] = files
                # It may have been resumed meanwhile.
                session = self.sessions.get(session_id, session)
                session.set_place(
                    structs.replace(session.record.place, changes=changes, unreviewed=unreviewed)
                )
        self._on_change()


def _within(top: Path, cwd: str, edits: dict[str, float]) -> dict[bytes, float]:
    files = ((real(Path(cwd, path)), at) for path, at in edits.items() if "\0" not in path)
    return {os.fsencode(file.relative_to(top)): at for file, at in files if file.is_relative_to(top)}
