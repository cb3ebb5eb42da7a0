"""One checkout that sessions work in: who is at work there, and when git is asked what has changed."""

import asyncio
import dataclasses
import math
import os
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import TypeVar

from msgspec import structs

from callboard.errors import Refusal
from callboard.projects.checkout import Checkout, checkout_of, real
from callboard.projects.checkout_store import CheckoutStore
from callboard.projects.comparing import Change
from callboard.projects.git import in_time
from callboard.projects.ledger import IN_TURN, Duty, Ledger, Shift, Worker
from callboard.projects.threads import few_at_once, off_loop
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
        self._shifts: dict[str, list[Shift]] = {}
        # The ledger that each session's figures were counted from.
        self._counted: dict[str, Ledger] = {}
        self._turn = asyncio.Lock()
        self._is_due = self._is_being_made = False
        self._scanning: asyncio.Task[None] | None = None
        # The scan that has not begun yet. All who ask for one meanwhile share it.
        self._next_scan: asyncio.Task[str | None] | None = None

    def ledger(self, session_id: str) -> Ledger:
        return self._store.ledger(session_id) if self._store else {}

    def is_in_doubt(self, session_id: str) -> bool:
        return any(touch.doubted_since is not None for touch in self.ledger(session_id).values())

    def has_news_of(self, session_id: str) -> bool:
        """Whether it has been at work since the last scan."""
        return bool(self._shifts.get(session_id))

    # Who is at work

    def duty(self, session_id: str) -> Duty | None:
        shifts = self._shifts.get(session_id)
        return shifts[-1].duty if shifts and shifts[-1].end == math.inf else None

    def set_duty(self, session_id: str, duty: Duty | None, at: float) -> None:
        shifts = self._shifts.setdefault(session_id, [])
        if was := self.duty(session_id):
            shifts[-1] = dataclasses.replace(shifts[-1], end=at)
        if was == "asking":
            shifts.append(Shift("turn", max(shifts[-1].start, at - ANSWER_TIMEOUT), at))
        if duty:
            shifts.append(Shift(duty, at))

    async def catch_up(self, turns: dict[str, Shift]) -> None:
        """After a restart. A turn may have ended with no time left for its scan."""
        async with self._opened() as store:
            scanned_at = store.pages.last.taken_at if store.pages.last else 0
        for session_id, turn in turns.items():
            if turn.end > scanned_at:
                self._shifts.setdefault(session_id, []).insert(0, turn)
                self.scan_soon()
        self._on_change()

    @asynccontextmanager
    async def being_made_again(self) -> AsyncIterator[None]:
        """What differs then is nobody's work, and what was never committed leaves every diff."""
        self._is_being_made = True
        try:
            yield
            self.checkout = checkout_of(self._top)
            await self.scan()
        finally:
            self._is_being_made = False

    # Its store

    async def store(self) -> CheckoutStore:
        """Reading it waits for no scan."""
        if self._store is None:
            store = await asyncio.to_thread(CheckoutStore, self._folder)
            if self._store is None:
                self._store, self._counted = store, dict(store.pages.ledgers)
        return self._store

    async def read(self, work: Callable[..., T], *args: object) -> T:
        """Runs git on the store for a caller who is waiting."""
        async with in_time(self._top, self._folder):
            return await off_loop(work, *args)

    async def change(self, edit: Callable[[CheckoutStore], None]) -> None:
        """For a caller who is waiting."""

        async def whole() -> None:
            async with self.between_scans() as store:
                await off_loop(edit, store)
                await self._count(store)

        await to_its_end(whole())

    @asynccontextmanager
    async def between_scans(self) -> AsyncIterator[CheckoutStore]:
        """While a scan is stuck it is refused."""
        async with AsyncExitStack() as stack:
            async with in_time(self._top, self._folder):
                store = await stack.enter_async_context(self._opened())
            yield store

    async def forget_those_gone(self) -> None:
        async with self._opened() as store:
            await asyncio.to_thread(store.keep_only, set(self.sessions))
            await self._count(store)

    @asynccontextmanager
    async def _opened(self) -> AsyncIterator[CheckoutStore]:
        async with self._turn:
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
        """Why it failed, if it did. What was known then stands, and the cards say so."""
        try:
            async with in_time(self._top, self._folder):
                return await self._shared_scan()
        except Refusal as refusal:
            return self._warn(refusal)

    async def _shared_scan(self) -> str | None:
        self._next_scan = self._next_scan or in_background(self._scan())
        return await asyncio.shield(self._next_scan)

    async def _scan(self) -> str | None:
        async with self._opened() as store:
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
            if session.id in self._shifts:
                session.warn("changes", trouble)
        return trouble

    async def _store_changes(self, store: CheckoutStore, checkout: Checkout) -> None:
        starts = [shift.start for shifts in self._shifts.values() for shift in shifts]
        survey = await few_at_once(
            checkout.common_dir, store.survey, checkout, min(starts, default=time.time())
        )
        if self._is_being_made:
            by_git = [
                dataclasses.replace(each, is_written=False, replaces_old=True) for each in survey.changes
            ]
            survey = survey._replace(changes=by_git)
        await self._wait_for_answers(survey.changes)
        # Only now, because a turn may have begun while git was looking.
        workers = {session_id: Worker(list(shifts)) for session_id, shifts in self._shifts.items()}
        for session_id, worker in list(workers.items()):
            session = self.sessions.get(session_id)
            was_busy = survey.changes and any(worker.was_on(each, survey.since, math.inf) for each in IN_TURN)
            if session and (was_busy or self.is_in_doubt(session_id)):
                edits = await off_loop(_within, checkout.top, session.record.cwd, await self._edits(session))
                workers[session_id] = Worker(worker.shifts, edits)
        await few_at_once(checkout.common_dir, store.enter, survey, workers)
        self._drop_shifts_before(survey.snapshot.taken_at)

    async def _wait_for_answers(self, changes: list[Change]) -> None:
        """One who still seems to ask may have made the latest changes, which would go to another."""
        asked_at = [shifts[-1].start for name, shifts in self._shifts.items() if self.duty(name) == "asking"]
        latest = max((change.at for change in changes), default=0)
        if asked_at and sum(map(bool, self._shifts.values())) > 1 and latest > min(asked_at):
            await asyncio.sleep(min(ANSWER_TIMEOUT, latest + ANSWER_TIMEOUT - time.time()))

    def _drop_shifts_before(self, moment: float) -> None:
        for session_id, shifts in list(self._shifts.items()):
            shifts[:] = [shift for shift in shifts if shift.end > moment]
            session = self.sessions.get(session_id)
            if session is None or (session.state.exited and not shifts):
                del self._shifts[session_id]

    async def _count(self, store: CheckoutStore) -> None:
        for session_id, session in list(self.sessions.items()):
            if (ledger := store.ledger(session_id)) != self._counted.get(session_id, {}):
                changes, unreviewed = await few_at_once(store.common_dir, store.sizes, session_id)
                self._counted[session_id] = ledger
                # It may have been resumed meanwhile.
                session = self.sessions.get(session_id, session)
                session.set_place(
                    structs.replace(session.record.place, changes=changes, unreviewed=unreviewed)
                )
        self._on_change()


def _within(top: Path, cwd: str, edits: dict[str, float]) -> dict[bytes, float]:
    files = ((real(Path(cwd, path)), at) for path, at in edits.items() if "\0" not in path)
    return {os.fsencode(file.relative_to(top)): at for file, at in files if file.is_relative_to(top)}
