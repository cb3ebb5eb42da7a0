"""The feed: one ordered stream of sessions and asks."""

from typing import Annotated, Any, Literal

from msgspec import Meta

from callboard.core.model import Ask, Resolution, Session, Wire


class Envelope(Wire, kw_only=True, tag_field="type"):
    v: Literal[1] = 1
    stream_id: str
    sequence: Annotated[int, Meta(description="Within a stream, apply an event only if this is newer.")]
    scope: str


class Reset(Envelope, kw_only=True, tag="reset"):
    """Replaces all that is known of the scope."""

    sessions: list[Session]
    asks: list[Ask]


class SessionUpsert(Envelope, kw_only=True, tag="session.upsert"):
    session: Session


class SessionRemove(Envelope, kw_only=True, tag="session.remove"):
    id: str


class AskUpsert(Envelope, kw_only=True, tag="ask.upsert"):
    ask: Ask


class AskRemove(Envelope, kw_only=True, tag="ask.remove"):
    key: str
    resolution: Resolution


class ScopeStatus(Envelope, kw_only=True, tag="scope"):
    """A stale scope keeps its rows, but they may be out of date."""

    status: Literal["live", "stale"]
    reason: str


class Heartbeat(Envelope, kw_only=True, tag="heartbeat"):
    pass


FeedEvent = Reset | SessionUpsert | SessionRemove | AskUpsert | AskRemove | ScopeStatus | Heartbeat


class Feed:
    """The rows of one scope as last published, and the events that lead from each version to the next."""

    def __init__(self, stream_id: str, scope: str) -> None:
        self._stream_id, self._scope, self._sequence = stream_id, scope, 0
        self._sessions: dict[str, Session] = {}
        self._asks: dict[str, dict[str, Ask]] = {}

    def sessions(self) -> list[Session]:
        return sorted(self._sessions.values(), key=lambda session: session.card.order)

    def asks(self) -> list[Ask]:
        return sorted(
            (ask for asks in self._asks.values() for ask in asks.values()), key=lambda ask: ask.order
        )

    def reset(self) -> Reset:
        return Reset(**self._next(), sessions=self.sessions(), asks=self.asks())

    def heartbeat(self) -> Heartbeat:
        return Heartbeat(**self._next())

    def put(self, session: Session, asks: list[Ask], resolutions: dict[str, Resolution]) -> list[FeedEvent]:
        """Asks go first, so a client that sees the state `asks` already has the ask."""
        before, after = self._asks.get(session.id, {}), {ask.key: ask for ask in asks}
        events: list[FeedEvent] = [
            AskRemove(**self._next(), key=key, resolution=resolutions.get(key, "cleared"))
            for key in before
            if key not in after
        ]
        events += [AskUpsert(**self._next(), ask=ask) for ask in asks if before.get(ask.key) != ask]
        if self._sessions.get(session.id) != session:
            events.append(SessionUpsert(**self._next(), session=session))
        self._sessions[session.id], self._asks[session.id] = session, after
        return events

    def remove(self, session_id: str) -> list[FeedEvent]:
        """Only an ended session is removed, and it has no asks."""
        del self._sessions[session_id], self._asks[session_id]
        return [SessionRemove(**self._next(), id=session_id)]

    def _next(self) -> dict[str, Any]:
        self._sequence += 1
        return {"stream_id": self._stream_id, "sequence": self._sequence, "scope": self._scope}
