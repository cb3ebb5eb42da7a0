"""The sessions, asks and devices of agents-cli, from its one feed."""

import asyncio
from typing import Any

from callboard.core.feed import Feed
from callboard.core.model import Delivery, Session
from callboard.core.wire import Wire
from callboard.projects.projects import Projects
from callboard.sessions.session import LiveSession
from callboard.sessions.session_list import SessionList
from callboard.sessions.settings import LiveSettings
from callboard.sources.agents_cli.answering import Answers
from callboard.sources.agents_cli.calls import Calls, Starter
from callboard.sources.agents_cli.devices import SOURCE, Devices
from callboard.sources.agents_cli.follower import Follower
from callboard.sources.agents_cli.mirror import SCOPE, Mirror
from callboard.sources.agents_cli.program import Program
from callboard.sources.agents_cli.registry import Registry
from callboard.sources.agents_cli.shared_sessions import is_relayed
from callboard.sources.source import Handlers, Host, Operation, RemoteCall, Source
from callboard.store.database import Store
from callboard.system.home import Home


class AgentsCli(Source):
    scope_prefix = SCOPE

    def __init__(
        self,
        sessions: SessionList,
        feed: Feed,
        settings: LiveSettings,
        store: Store,
        home: Home,
        projects: Projects,
        starter: Starter,
    ) -> None:
        super().__init__()
        self._sessions = sessions
        program = Program(settings, home, feed.host)
        answers = Answers(program, store)
        self._mirror = Mirror(sessions, feed, settings, store, projects, answers, program.device)
        self._follower = Follower(feed, home, program, self._mirror, self.on_hosts_changed.tell)
        self._calls = Calls(sessions, settings, starter, program, self._mirror, answers)
        self._devices = Devices(program, self._mirror.fleet)
        self.registry = Registry(sessions, home, program)

    async def run(self) -> None:
        self._mirror.shared_sessions.recall()
        await self.registry.run()

    def leave(self) -> None:
        self.registry.flush()

    async def ready(self) -> None:
        await self._follower.ready()

    async def mark_seen(self, row: Session) -> None:
        self._mirror.mark_seen(row.id)

    def handlers(self) -> Handlers:
        calls = self._calls
        return {
            Operation.ANSWER: calls.answer,
            Operation.READ_DETAIL: calls.detail,
            Operation.FAVOURITE: lambda call: calls.flag(call, "favourite"),
            Operation.FORK: calls.fork,
            Operation.LIST_HARNESSES: calls.harnesses,
            Operation.HIDE: lambda call: calls.flag(call, "hide"),
            Operation.RESUME: calls.resume,
            Operation.MARK_SEEN: calls.seen,
            Operation.START: lambda call: calls.start(call, self._devices.spelling(call.host)),
            Operation.STOP: calls.stop,
        }

    async def carry_out(self, call: RemoteCall) -> Wire:
        with self._follower.in_use():
            return await super().carry_out(call)

    # Its asks on sessions of our own

    def asked(self, session: LiveSession, key: str) -> bool:
        return is_relayed(session.state.asks.open[key])

    async def answer_here(self, session: LiveSession, params: Any) -> Delivery:
        """The stream must run meanwhile, since the answer comes back on it for us to type."""
        content = session.state.asks.open[params.key].content
        with self._follower.in_use():
            await self.ready()
            self._sessions.find_ask(params.key)
            return await self._calls.deliver(self._mirror.shared_sessions.agent_of(session), content, params)

    # The hosts list

    def hosts(self) -> list[Host]:
        """With no devices to show it on, a failure gets an entry of its own."""
        hosts, trouble = self._devices.hosts(), self._mirror.trouble or self._devices.trouble
        return hosts or [Host(name=SOURCE, source=SOURCE, state="stale", reason=trouble)] * bool(trouble)

    async def measure_hosts(self) -> None:
        await asyncio.gather(self.ready(), self._devices.measure())

    async def set_host(
        self, name: str, *, enabled: bool | None = None, preferred: bool | None = None
    ) -> None:
        await self._devices.set(name, enabled=enabled, preferred=preferred)
        self.on_hosts_changed.tell()
