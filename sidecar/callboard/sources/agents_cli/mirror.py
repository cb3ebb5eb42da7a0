"""Keeps our feed in step with the fleet, a little at a time: a reset can have thousands of rows."""

import asyncio
import time
from collections.abc import Iterator
from pathlib import Path

from msgspec import structs

from callboard.core.feed import Feed, FeedEvent, Reset, Scope, SessionRemove, SessionUpsert
from callboard.core.model import Ask, Session
from callboard.projects.projects import Projects
from callboard.sessions.session_list import SessionList
from callboard.sessions.settings import LiveSettings
from callboard.sessions.tasks import in_background, paced
from callboard.sources.agents_cli import rows
from callboard.sources.agents_cli.answering import Answers
from callboard.sources.agents_cli.fleet import Agent, Device, Fleet
from callboard.sources.agents_cli.shared_sessions import SharedSessions, conversation_of
from callboard.sources.agents_cli.wire import Envelope
from callboard.store.database import RecentValues, Store

# A device's scope is `agents:NAME`. This one has no rows, and says why there are no others.
SCOPE = "agents"
# Seconds that a status may take to follow its reset.
STATUS_DUE = 0.5
# The most rows in a reset of ours. The others follow it as upserts.
FIRST_ROWS = 50


def is_ours(scope: str) -> bool:
    return scope.partition(":")[0] == SCOPE


class Mirror:
    def __init__(
        self,
        sessions: SessionList,
        feed: Feed,
        settings: LiveSettings,
        store: Store,
        projects: Projects,
        answers: Answers,
        here: str,
    ) -> None:
        self.fleet = Fleet()
        self.shared_sessions = SharedSessions(sessions, settings, feed, store, self.fleet, answers, here)
        # By verb and session id, since agents-cli has no place for them.
        self.flags = RecentValues(store, "agents_cli.flags")
        # Why the stream has ended.
        self.trouble: str | None = None
        self._feed, self._settings = feed, settings
        self._projects, self._answers, self._here = projects, answers, here
        # By session id: the scope that shows it, and agents-cli's key of its ask.
        self._shown: dict[str, tuple[Scope, str]] = {}
        self._filled: set[str] = set()
        # What matches each row of the other scopes with one of ours, and whether any of that has changed.
        self._others: dict[str, tuple[str | None, bool, bool]] = {}
        self._others_changed = True
        self._busy = asyncio.Lock()
        self._due: asyncio.Task[None] | None = None
        feed.listeners.append(self._on_feed_event)

    async def take(self, event: Envelope) -> None:
        self.trouble = None
        await paced(self.fleet.apply(event, time.time()))
        if event.type == "reset" and not event.agents:
            asyncio.get_running_loop().call_later(STATUS_DUE, self._believe_empty_resets)
        await self.catch_up()

    def lose(self, reason: str) -> None:
        self.trouble = reason
        self.fleet.lose(reason)
        self.soon()

    def clear(self) -> None:
        """Nobody is looking. Rows that we no longer follow must not pass for today's."""
        self.fleet.clear()
        self.shared_sessions.mark_unknown()
        self._shown, self._filled, self.trouble, self._others_changed = {}, set(), None, True
        for name in list(filter(is_ours, self._feed.scopes)):
            self._feed.drop(name)

    def refresh(self, agent_id: str) -> None:
        """Updates one row at once, for the reply to a verb."""
        if agent_id in self._shown or self.shared_sessions.session_of(agent_id):
            self._show(agent_id)

    def row(self, agent_id: str) -> Session | None:
        return self._shown[agent_id][0].sessions[agent_id] if agent_id in self._shown else None

    def mark_seen(self, agent_id: str) -> None:
        if row := self.row(agent_id):
            self._shown[agent_id][0].put_again(structs.replace(row, unseen=False))

    def soon(self) -> None:
        self._due = self._due or in_background(self.catch_up())

    async def catch_up(self) -> None:
        async with self._busy:
            self._due = None
            await paced(self._steps())

    def _steps(self) -> Iterator[None]:
        yield
        feed = self._feed
        if self.trouble and not self.fleet.devices:
            feed.scope(SCOPE).mark(self.trouble)
        else:
            feed.drop(SCOPE)
        if self._others_changed:
            self._others_changed = False
            self.shared_sessions.look_again()
        for device in self.fleet.devices.values():
            if device.was_reset and device.name not in self._filled:
                self._fill(device)
            self._scope(device).mark(device.lost)
        while self.fleet.changed:
            self._show(self.fleet.changed.pop())
            yield
        self.shared_sessions.sweep()

    def _fill(self, device: Device) -> None:
        """What was there before we looked comes in a reset, so that its asks are not taken for news."""
        self._filled.add(device.name)
        scope, drafts = self._scope(device), []
        asking = [each for each in device.agents.values() if each.row.session_id in device.attention]
        for agent in list(dict.fromkeys([*asking, *device.agents.values()]))[:FIRST_ROWS]:
            is_new = agent.id not in self._shown and self.fleet.find(agent.id) is agent
            if is_new and not self.shared_sessions.take(agent):
                drafts.append(self._draft(agent, scope))
                self.fleet.changed.discard(agent.id)
        scope.replace([row for row, _ in drafts], [ask for _, asks in drafts for ask in asks])

    def _show(self, agent_id: str) -> None:
        agent, before = self.fleet.find(agent_id), self.row(agent_id)
        if agent is None:
            self.shared_sessions.release(agent_id)
        scope = self._scope(agent.device) if agent and not self.shared_sessions.take(agent) else None
        was_in, key = self._shown.pop(agent_id, (None, ""))
        if was_in and was_in is not scope:
            was_in.remove(agent_id)
        if agent and scope:
            row, asks = self._draft(agent, scope)
            if before:
                rows.carry_over(row, before)
            resolution = "ended" if agent.has_ended else self._answers.resolution(key)
            scope.put(row, asks, dict.fromkeys(scope.asks.get(agent_id, {}), resolution))

    def _draft(self, agent: Agent, scope: Scope) -> tuple[Session, list[Ask]]:
        received, is_here = self._answers.waiting(agent), agent.owner == self._here
        key = received.item.key if received else ""
        asks = [rows.ask_of(agent, received, answering=key in self._answers.under_way)] if received else []
        harness = self._settings.catalogue.get(agent.row.kind)
        row = rows.session_of(
            agent,
            asks,
            answered=agent.attention is not None,
            host=self._feed.host if is_here else agent.owner,
            mark=harness.spec.mark,
        )
        row.card.harness_label = harness.label
        row.favourite, row.hidden = (
            bool(self.flags.get(f"{flag} {row.id}")) for flag in ("favourite", "hide")
        )
        if is_here and Path(row.cwd).is_absolute():
            row.place = self._projects.place_of(row.cwd)
        self._shown[agent.id] = (scope, key)
        return row, asks

    def _scope(self, device: Device) -> Scope:
        return self._feed.scope(f"{SCOPE}:{device.name}")

    def _believe_empty_resets(self) -> None:
        self.fleet.believe_empty_resets()
        self.soon()

    def _on_feed_event(self, event: FeedEvent) -> None:
        if is_ours(event.scope):
            return
        if isinstance(event, SessionUpsert):
            row = event.session
            match_key = (conversation_of(row), row.state == "ended", row.stale)
            if self._others.get(row.id) == match_key:
                return
            self._others[row.id] = match_key
        elif isinstance(event, SessionRemove | Reset):
            self._others.clear()
        else:
            return
        self._others_changed = True
        if self.fleet.devices:
            self.soon()
