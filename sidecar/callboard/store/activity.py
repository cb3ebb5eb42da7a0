"""The timeline's events."""

import asyncio
from dataclasses import dataclass, field, replace

import msgspec

from callboard.core.activity import Activity
from callboard.store.database import Store

MOST_EVENTS = 100_000
EVENTS_PER_PRUNE = 1000
# A few milliseconds' worth, for a filter that few of them fit.
EVENTS_PER_STEP = 4000


@dataclass(frozen=True, kw_only=True)
class Visible:
    """What a reader who may not see everything can see."""

    sessions: list[str]
    projects: list[str]


@dataclass(frozen=True, kw_only=True)
class Query:
    """An event must fit every part that is given."""

    before: int | None = None
    from_id: int | None = None
    since: float | None = None
    session_id: str | None = None
    actor: str | None = None
    project: str | None = None
    kinds: list[str] = field(default_factory=list)
    verbs: list[str] = field(default_factory=list)
    visible: Visible | None = None


class ActivityLog:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._last_id: int = store.read("SELECT coalesce(max(id), 0) FROM activity")[0][0]

    def put(self, event: Activity) -> None:
        """A new event gets its id here. One that has an id keeps its place."""
        if not event.id:
            event.id = self._last_id = self._last_id + 1
            if event.id % EVENTS_PER_PRUNE == 0:
                self._store.write("DELETE FROM activity WHERE id <= ?", event.id - MOST_EVENTS)
        self._store.write(
            "REPLACE INTO activity VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(event.id, event.at.timestamp(), event.kind, event.verb, event.actor.kind),
            *(event.actor.session_id, event.session_id, event.project, msgspec.json.encode(event).decode()),
        )

    def forget_words(self, session_id: str) -> None:
        """What a session asked goes with the session. That it asked stays."""
        self._store.write(
            "UPDATE activity SET event = json_set(event, '$.text', '') WHERE session_id = ? AND kind = 'ask'",
            session_id,
        )

    def knows(self, session_id: str) -> bool:
        return bool(self._store.read("SELECT 1 FROM activity WHERE session_id = ? LIMIT 1", session_id))

    async def search(self, query: Query, limit: int) -> list[Activity]:
        """As `newest`, but the event loop turns between one stretch of events and the next."""
        oldest = self._store.read("SELECT coalesce(min(id), 1) FROM activity")[0][0]
        start = self._last_id + 1 if query.before is None else min(query.before, self._last_id + 1)
        found: list[Activity] = []
        for before in range(start, oldest, -EVENTS_PER_STEP):
            stretch = replace(query, before=before, from_id=before - EVENTS_PER_STEP)
            found += self.newest(stretch, limit - len(found))
            if len(found) == limit:
                break
            await asyncio.sleep(0)
        return found

    def newest(self, query: Query, limit: int) -> list[Activity]:
        tests = {
            "id < ?": query.before,
            "id >= ?": query.from_id,
            "at >= ?": query.since,
            "session_id = ?": query.session_id,
            "? IN (actor_kind, actor_id)": query.actor,
            "project = ?": query.project,
            f"kind {_AMONG}": _json(query.kinds) if query.kinds else None,
            f"verb {_AMONG}": _json(query.verbs) if query.verbs else None,
        }
        given = {test: [value] for test, value in tests.items() if value is not None}
        if visible := query.visible:
            about = "coalesce(session_id, CASE actor_kind WHEN 'agent' THEN actor_id END)"
            test = f"({about} {_AMONG} OR project {_AMONG})"
            given[test] = [_json(visible.sessions), _json(visible.projects)]
        rows = self._store.read(
            f"SELECT event FROM activity WHERE {' AND '.join(given) or 'TRUE'} ORDER BY id DESC LIMIT ?",
            *(value for values in given.values() for value in values),
            limit,
        )
        return [msgspec.json.decode(event, type=Activity) for (event,) in rows]


_AMONG = "IN (SELECT value FROM json_each(?))"


def _json(values: list[str]) -> str:
    return msgspec.json.encode(values).decode()
