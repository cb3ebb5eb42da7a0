"""The activity of all sessions: calls as `server/recording.py` tells of them, and the rest from the feed."""

import asyncio
import logging
import time

from callboard.core import feed
from callboard.core.activity import Activity, Detail, Kind
from callboard.core.feed import Feed
from callboard.core.model import Ask, Session
from callboard.core.order import moment
from callboard.core.text import one_line
from callboard.sessions.part import Part
from callboard.sessions.session_list import Removed, SessionList
from callboard.store.activity import ActivityLog, Query
from callboard.store.database import Store, StoreError

log = logging.getLogger(__name__)

TEXT_LIMIT = 300


class Timeline(Part):
    def __init__(self, sessions: SessionList, feed: Feed, store: Store) -> None:
        self.feed = feed
        self.events = ActivityLog(store)
        self._started_at = moment(time.time())
        # As last heard, by scope: each session, and each open ask.
        self._rows: dict[str, dict[str, Session]] = {}
        self._asks: dict[str, dict[str, Ask]] = {}
        self._failing = False
        feed.listeners.append(self._on_feed_event)
        sessions.listen(Removed, self._forget)

    def note(self, kind: Kind, text: str, *, session: str | None = None, **details: Detail) -> None:
        """Record something that happened with no call behind it."""
        self.record(self.event(kind, session, text=text, details=details))

    def event(
        self, kind: Kind, session: str | None, *, text: str = "", details: dict[str, Detail] | None = None
    ) -> Activity:
        event = Activity(
            at=moment(time.time()), kind=kind, text=one_line(text, TEXT_LIMIT), details=details or {}
        )
        self.point_at(event, session)
        return event

    def point_at(self, event: Activity, session: str | None) -> None:
        """The event gets the session's name, and not its title, which can be a prompt or a command line."""
        event.session_id = session
        if row := self.feed.row(session):
            event.session_name, event.project = row.name, row.place.project

    def record(self, event: Activity) -> None:
        """Store an event, or what has become of one. The feed tells of a call once it is over."""
        try:
            self.events.put(event)
        except StoreError as error:
            if not self._failing:
                log.warning("The timeline is not being saved: %s", error)
            self._failing = True
        else:
            self._failing = False
        if event.outcome != "pending":
            # Not at once: the feed may be in the middle of events that it has already numbered.
            asyncio.get_running_loop().call_soon(self._emit, event)

    def _emit(self, event: Activity) -> None:
        self.feed.emit([feed.Happened(**self.feed.envelope(feed.LOCAL), activity=event)])

    def _on_feed_event(self, event: feed.FeedEvent) -> None:
        rows, asks = self._rows.setdefault(event.scope, {}), self._asks.setdefault(event.scope, {})
        match event:
            case feed.Reset():
                for row in event.sessions:
                    self._follow_state(row, rows.get(row.id))
                self._rows[event.scope] = {row.id: row for row in event.sessions}
                self._asks[event.scope] = {ask.key: ask for ask in event.asks}
            case feed.SessionUpsert(session=row):
                self._follow_state(row, rows.get(row.id))
                rows[row.id] = row
            case feed.SessionRemove():
                rows.pop(event.id, None)
            case feed.AskUpsert(ask=ask):
                if ask.key not in asks and ask.opened_at >= self._started_at:
                    self.note("ask", ask.text, session=ask.session_id, key=ask.key, askKind=ask.kind)
                asks[ask.key] = ask
            case feed.AskRemove() if closed := asks.pop(event.key, None):
                text = f"Its {closed.kind} ask: {event.resolution}"
                self.note(
                    "resolution", text, session=closed.session_id, key=event.key, resolution=event.resolution
                )

    def _follow_state(self, row: Session, before: Session | None) -> None:
        """It may have changed out of our sight: during a restart, or while its source was lost."""
        known = before.state if before else self._last_recorded_state(row.id)
        if row.state != known and (known or row.state_since >= self._started_at):
            self._note_state(row, is_late=before is None or before.stale)

    def _last_recorded_state(self, session_id: str) -> Detail | None:
        last = self.events.newest(Query(session_id=session_id, kinds=["state"]), 1)
        return last[0].details.get("state") if last else None

    def _note_state(self, row: Session, *, is_late: bool) -> None:
        facts = {
            "state": row.state,
            "exitCode": row.exit_code,
            "harness": row.harness,
            "persona": row.persona,
            "conversationId": row.conversation_id,
            # Nobody knows when the machine went down.
            "endUnknown": (row.scope == feed.LOCAL and row.state == "ended" and row.exit_code is None)
            or None,
        }
        text = row.state if row.exit_code is None else f"{row.state} with code {row.exit_code}"
        known: dict[str, Detail] = {name: fact for name, fact in facts.items() if fact is not None}
        event = self.event("state", row.id, text=text, details=known)
        if is_late:
            event.at = min(event.at, row.state_since)
        self.record(event)

    def _forget(self, event: Removed) -> None:
        try:
            self.events.forget_words(event.session.id)
        except StoreError as error:
            log.warning("What session %s asked is still in the timeline: %s", event.session.id, error)
