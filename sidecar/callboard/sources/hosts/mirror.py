"""A host's own feed, as one scope of ours. What can't be read is skipped, and no other scope is touched."""

import logging
from collections.abc import Iterator
from datetime import datetime
from typing import TypeVar, cast, get_args

import msgspec
from msgspec import Raw

from callboard.core.feed import LOCAL, Scope
from callboard.core.model import Ask, Resolution, Session
from callboard.core.wire import Wire, decode_leniently
from callboard.errors import Refusal
from callboard.sessions.tasks import paced
from callboard.sources.hosts.translation import Translation

log = logging.getLogger(__name__)

# In bytes. A larger one would hold up the terminals, so clients get it row by row.
LARGEST_WHOLE_RESET = 256 * 1024
MOST_WARNINGS = 20
# A newer version may have words that we lack. Its row is shown all the same, with these in their place.
_STAND_INS: dict[str, object] = {
    "state": "unknown",
    "kind": "dialog",
    "urgency": "high",
    "checklist": [],
    "background": [],
}
_UNREADABLE = (msgspec.DecodeError, ValueError, OverflowError, OSError, RecursionError)

Row = TypeVar("Row", Session, Ask)


class Event(Wire, kw_only=True):
    """Any of the feed's events, with its rows still unread."""

    v: int
    type: str = ""
    stream_id: str = ""
    sequence: int = 0
    scope: str = ""
    sessions: list[Raw] = []
    asks: list[Raw] = []
    session: Raw = Raw()
    ask: Raw = Raw()
    id: str = ""
    key: str = ""
    resolution: str = ""
    at: datetime | None = None


class Mirror:
    """A mirror lasts for one link, whose first event is a reset."""

    def __init__(self, scope: Scope, host: str) -> None:
        self._scope, self._host = scope, host
        self._stream: str | None = None
        self._sequence = self._warnings = 0
        # By session and key. An ask comes before the row of a new session does.
        self._asks: dict[str, dict[str, Ask]] = {}

    def read(self, params: Raw) -> Event | None:
        """None unless it is the next event of the host's own scope."""
        try:
            event = msgspec.json.decode(params, type=Event)
        except _UNREADABLE as error:
            self._warn("an event", error)
            return None
        if event.v != 1:
            cause = f"{self._host} speaks version {event.v} of the feed, and this Callboard version 1."
            raise Refusal("bad_peer", f"{cause} Upgrade the one here.")
        is_same_stream = event.stream_id == self._stream
        is_next = event.sequence > self._sequence if is_same_stream else event.type == "reset"
        # With its other scopes, two machines that list each other would show each session twice.
        if event.scope != LOCAL or not is_next:
            return None
        self._stream, self._sequence = event.stream_id, event.sequence
        return event

    async def apply(self, event: Event, translation: Translation) -> None:
        match event.type:
            case "reset":
                await paced(self._reset(event, translation))
            case "session.upsert" if row := self._row(event.session, Session, translation):
                self._put(row.id, row)
            case "session.remove":
                self._asks.pop(translation.ours(event.id), None)
                self._scope.remove(translation.ours(event.id))
            case "ask.upsert" if ask := self._row(event.ask, Ask, translation):
                self._asks.setdefault(ask.session_id, {})[ask.key] = ask
                self._put(ask.session_id)
            case "ask.remove":
                self._remove_ask(translation.ours(event.key), event.resolution)

    def _reset(self, event: Event, translation: Translation) -> Iterator[None]:
        self._asks = {}
        for raw in event.asks:
            if ask := self._row(raw, Ask, translation):
                self._asks.setdefault(ask.session_id, {})[ask.key] = ask
            yield
        rows = (row for raw in event.sessions if (row := self._row(raw, Session, translation)))
        if sum(map(len, event.sessions + event.asks)) <= LARGEST_WHOLE_RESET:
            self._scope.replace(list(rows), [ask for asks in self._asks.values() for ask in asks.values()])
            return
        gone = set(self._scope.sessions)
        self._scope.mark(None)
        for row in rows:
            gone.discard(row.id)
            self._put(row.id, row)
            yield
        for session_id in gone:
            self._scope.remove(session_id)
            yield

    def _remove_ask(self, key: str, resolution: str) -> None:
        known = cast(Resolution, resolution if resolution in get_args(Resolution) else "cleared")
        for session_id, asks in self._asks.items():
            if asks.pop(key, None):
                self._put(session_id, resolutions={key: known})

    def _put(
        self, session_id: str, row: Session | None = None, resolutions: dict[str, Resolution] | None = None
    ) -> None:
        if row := row or self._scope.sessions.get(session_id):
            self._scope.put(row, list(self._asks.get(session_id, {}).values()), resolutions or {})

    def _row(self, raw: Raw, kind: type[Row], translation: Translation) -> Row | None:
        try:
            return translation.inward(decode_leniently(raw, kind, _STAND_INS))
        except _UNREADABLE as error:
            self._warn("a row", error)
            return None

    def _warn(self, what: str, error: Exception) -> None:
        self._warnings += 1
        if self._warnings <= MOST_WARNINGS:
            log.warning("Skipped %s from %s: %.200s", what, self._host, error)


async def mark_stale(scope: Scope, reason: str) -> None:
    """Its rows stay, marked stale, until the next reset."""

    def each_row() -> Iterator[None]:
        for session_id in [row.id for row in scope.sessions.values() if not row.stale]:
            scope.put_again(scope.sessions[session_id])
            yield

    scope.mark(reason)
    await paced(each_row())
