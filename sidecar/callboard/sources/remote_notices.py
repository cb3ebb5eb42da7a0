"""The person's side of sessions that run elsewhere: their notifications, their tabs, and being seen."""

import time
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime

from callboard.core import feed
from callboard.core.feed import Feed
from callboard.core.model import Ask, Session
from callboard.core.order import moment
from callboard.sessions import notices
from callboard.sessions.notices import Notices
from callboard.sessions.part import Part
from callboard.sessions.tasks import in_background
from callboard.sessions.windows import Windows
from callboard.sources.source import Source


@dataclass(slots=True)
class _Told:
    # When each open ask opened, by key.
    asks: dict[str, datetime] = field(default_factory=dict)
    # An ask that outlasts a keystroke gets a new key, keeps its time, and is no news.
    superseded: datetime | None = None
    finished_turn: int | None = None


@dataclass(slots=True)
class _Followed:
    # What happened before the scope was on the feed is no news.
    since: datetime = field(default_factory=lambda: moment(time.time()))
    told: dict[str, _Told] = field(default_factory=dict)


class RemoteNotices(Part):
    def __init__(self, windows: Windows, notices: Notices, feed: Feed, sources: list[Source]) -> None:
        self._windows, self._notices, self._feed = windows, notices, feed
        self._sources = sources
        self._scopes = defaultdict(_Followed, {name: _Followed() for name in feed.scopes})
        feed.listeners.append(self._hear)
        windows.on_change.append(self._windows_changed)

    def _hear(self, event: feed.FeedEvent) -> None:
        if event.scope == feed.LOCAL:
            return
        if (scope := self._feed.scopes.get(event.scope)) is None:
            self._scopes.pop(event.scope, None)
            return
        followed = self._scopes[scope.name]
        match event:
            case feed.Reset():
                followed.told = {name: told for name, told in followed.told.items() if name in scope.sessions}
                for row in event.sessions:
                    self._consider(scope, row)
            case feed.SessionUpsert():
                self._consider(scope, event.session)
            case feed.AskUpsert() if event.ask.session_id in scope.sessions:
                self._consider(scope, scope.sessions[event.ask.session_id])
            case feed.AskRemove(resolution="superseded"):
                for told in followed.told.values():
                    told.superseded = told.asks.get(event.key, told.superseded)
            case feed.SessionRemove():
                followed.told.pop(event.id, None)

    def _consider(self, scope: feed.Scope, row: Session) -> None:
        followed, asks = self._scopes[scope.name], scope.asks.get(row.id, {})
        if row.stale or not (asks or row.unseen or row.id in followed.told):
            return
        told = followed.told.setdefault(row.id, _Told())

        def is_news(ask: Ask) -> bool:
            return (
                not ask.quiet
                and ask.key not in told.asks
                and followed.since <= ask.opened_at != told.superseded
            )

        news = [notices.of_ask(row, ask) for ask in asks.values() if is_news(ask)]
        has_finished = row.unseen and told.finished_turn != row.turn and row.state_since >= followed.since
        # With a prompt queued, the agent goes straight on.
        if has_finished and not row.queued:
            news.append(notices.of_finish(row, row.last_words))
        told.asks = {key: ask.opened_at for key, ask in asks.items()}
        told.finished_turn = row.turn if row.unseen else None
        if self._windows.is_watching(row.id):
            self._mark_seen(row)
        else:
            self._notices.tell(row, news)

    def _windows_changed(self, session_ids: set[str]) -> None:
        for scope in list(self._feed.scopes.values()):
            for session_id in session_ids & scope.sessions.keys() if scope.name != feed.LOCAL else ():
                row = scope.put_again(scope.sessions[session_id])
                if self._windows.is_watching(session_id):
                    self._mark_seen(row)

    def _mark_seen(self, row: Session) -> None:
        for source in self._sources:
            if row.unseen and not row.stale and source.owns(row.scope):
                in_background(source.mark_seen(row))
