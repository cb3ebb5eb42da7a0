"""The sessions, asks and devices of agents-cli, from its one feed. Each gesture is one `agents` command."""

import asyncio
import os
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any, Literal

from msgspec import convert

from callboard.core.answers import fitted
from callboard.core.checks import require_no_nul, require_session_name
from callboard.core.evidence import AskContent
from callboard.core.feed import Feed
from callboard.core.model import Delivery, Session
from callboard.core.param_roles import ParamRole, fields_in, value_in
from callboard.core.record import Record
from callboard.core.text import readable
from callboard.core.wire import Wire, given_fields
from callboard.errors import Refusal
from callboard.projects.projects import Projects
from callboard.sessions import launch
from callboard.sessions.session import LiveSession
from callboard.sessions.session_list import SessionList
from callboard.sessions.settings import LiveSettings
from callboard.sessions.tasks import to_its_end
from callboard.sources.agents_cli import asks, commands
from callboard.sources.agents_cli.answering import Answers
from callboard.sources.agents_cli.devices import SOURCE, Devices
from callboard.sources.agents_cli.fleet import Agent
from callboard.sources.agents_cli.follower import Follower
from callboard.sources.agents_cli.mirror import SCOPE, Mirror
from callboard.sources.agents_cli.program import Program
from callboard.sources.agents_cli.registry import Registry
from callboard.sources.agents_cli.shared_sessions import is_relayed
from callboard.sources.source import Handlers, Host, Operation, RemoteCall, Source
from callboard.store.database import Store
from callboard.system.home import Home

# Seconds.
STOP_TIMEOUT = 30
# Parameters in these roles are for us, so agents-cli need not take them.
_OURS = (
    *(ParamRole.SESSION, ParamRole.HOST, ParamRole.ENVIRONMENT, ParamRole.USUAL_ARGS),
    *(ParamRole.SESSION_NAME, ParamRole.TERMINAL, ParamRole.WINDOW),
)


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
        start: Callable[[Record, dict[str, str]], Coroutine[Any, Any, LiveSession]],
    ) -> None:
        super().__init__()
        self._sessions, self._feed, self._settings, self._start_here = sessions, feed, settings, start
        self._resuming = asyncio.Lock()
        self._program = program = Program(settings, home, feed.host)
        self._answers = answers = Answers(program, store)
        self._mirror = Mirror(sessions, feed, settings, store, projects, answers, program.device)
        self._follower = Follower(feed, home, program, self._mirror, self.on_hosts_changed.tell)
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
        return {
            Operation.ANSWER: self._answer,
            Operation.READ_DETAIL: self._detail,
            Operation.FAVOURITE: lambda call: self._flag(call, "favourite"),
            Operation.FORK: self._fork,
            Operation.LIST_HARNESSES: self._harnesses,
            Operation.HIDE: lambda call: self._flag(call, "hide"),
            Operation.RESUME: self._resume,
            Operation.MARK_SEEN: self._seen,
            Operation.START: self._start,
            Operation.STOP: self._stop,
        }

    async def carry_out(self, call: RemoteCall) -> Wire:
        with self._follower.in_use():
            return await super().carry_out(call)

    # The verbs on its rows

    async def _answer(self, call: RemoteCall) -> Wire:
        return call.reply(delivery=await self._deliver(self._agent(call), self._content(call), call.params))

    async def _deliver(self, agent: Agent | None, content: AskContent, params: Any) -> Delivery:
        agent = _in_reach(agent)
        given = fitted(content, asks.in_our_ids(content, params.choice), params.text, params.answers)
        return await to_its_end(self._answers.give(content, given, lambda: self._mirror.refresh(agent.id)))

    def _content(self, call: RemoteCall) -> AskContent:
        """The content of the very ask that the call names. The feed may be a moment behind the stream."""
        agent = self._agent(call)
        received = self._answers.waiting(agent)
        if not (received and call.ask and call.ask.key == agent.key_of(received)):
            raise Refusal(
                "stale_ask", "That ask is no longer open.", hint="See `callboard asks` for those that are."
            )
        return asks.content_of(received.item, agent.row)

    async def _detail(self, call: RemoteCall) -> Wire:
        return call.reply(detail=readable(self._content(call).detail))

    def _agent(self, call: RemoteCall) -> Agent:
        if agent := self._mirror.fleet.find(call.session.id if call.session else ""):
            return agent
        raise Refusal(
            "unknown_session",
            f"agents-cli has no such session on {call.host}.",
            hint="See `callboard ls --all`.",
        )

    def _origin(self, call: RemoteCall) -> Agent:
        """Its whole id finds it even once its card has merged with a terminal of ours, as after `resume`."""
        merged = None if call.session else self._mirror.fleet.find(call.params.session)
        return _in_reach(merged if merged and merged.has_ended else self._agent(call))

    async def _flag(self, call: RemoteCall, flag: Literal["favourite", "hide"]) -> Wire:
        agent = self._agent(call)
        self._mirror.flags.set(f"{flag} {agent.id}", None if call.params.off else "on")
        return self._shown(agent, call)

    async def _seen(self, call: RemoteCall) -> Wire:
        agent = self._agent(call)
        self._mirror.mark_seen(agent.id)
        return self._shown(agent, call)

    async def _stop(self, call: RemoteCall) -> Wire:
        _take_only(call)
        agent = self._agent(call)
        if not agent.has_ended:
            words = commands.stop(_in_reach(agent), is_here=agent.owner == self._program.device)
            await to_its_end(self._program.do(*words, timeout=STOP_TIMEOUT))
            self._mirror.fleet.note_stopped(agent.id)
        return self._shown(agent, call)

    async def _resume(self, call: RemoteCall) -> Wire:
        """One that runs is not started twice."""
        _take_only(call)
        agent = self._origin(call)
        if not agent.has_ended:
            return call.reply(session=call.session, started=False)
        if agent.row.resumable is False:
            raise Refusal("not_resumable", "agents-cli says that this session can't be resumed.")
        words = commands.resume(agent)
        async with self._resuming:
            # The stream may not have noticed an earlier one yet.
            for session in self._sessions.live():
                if commands.resumed_by(session.record.lifetime.args) == agent.row.session_id:
                    return call.reply(session=self._feed.local.sessions[session.id], started=False)
            return call.reply(session=await self._launch(call, words, self._folder_of(agent)), started=True)

    async def _fork(self, call: RemoteCall) -> Wire:
        _take_only(call)
        agent = self._origin(call)
        words = commands.fork(agent, is_here=agent.owner == self._program.device)
        return call.reply(session=await self._launch(call, words, self._folder_of(agent)))

    async def _start(self, call: RemoteCall) -> Wire:
        device = self._devices.spelling(call.host)
        _take_only(call, "harness", "args", "cwd", "project", "prompt")
        params = call.params
        if not params.harness:
            raise Refusal("bad_params", f"agents-cli starts only harnesses on {call.host}. Name one.")
        words = commands.start(
            params.harness,
            device,
            cwd=params.cwd,
            project=params.project and params.project.removeprefix(f"{call.host}:"),
            prompt=params.prompt,
            args=params.args,
        )
        return call.reply(session=await self._launch(call, words, params.cwd))

    async def _harnesses(self, call: RemoteCall) -> Wire:
        """What `start` can ask a device for."""
        unknown = {"version": None, "tested": None, "install": "", "update": ""}
        through = {"installed": True, "path": await self._program.require(dict(call.params.env))}
        offered = [
            {"id": harness.id, "label": harness.label, "mark": harness.spec.mark, **through, **unknown}
            for harness in self._settings.catalogue.harnesses.values()
            if harness.is_agent
        ]
        doubt = f"agents-cli starts these, and does not say which of them {call.host} has."
        return convert({"harnesses": offered, "warnings": [doubt]}, call.result)

    async def _launch(self, call: RemoteCall, words: list[str], folder: str | None) -> Session:
        """The command is interactive, so it gets a terminal of ours, wherever its agent then runs."""
        params, parent = call.params, call.caller.session
        env = dict(params.env)
        args = [await self._program.require(env), *words]
        require_no_nul(*args)
        require_session_name(name := value_in(params, ParamRole.SESSION_NAME))
        given = {field.name: value for field, value in given_fields(params)}
        cwd = folder if folder and os.path.isdir(folder) else str(Path.home())  # noqa: PTH112, ASYNC240
        size = (given.get("cols"), given.get("rows"))
        record = launch.new_record(self._sessions.new_id(), cwd, size, name=name, args=args)
        record.launch.parent_id = parent.id if parent else None
        record.launch.clean_env = given.get("clean_env", False)
        record.launch.keep_env = given.get("keep_env", [])
        await to_its_end(self._start_here(record, env))
        return self._feed.local.sessions[record.id]

    def _folder_of(self, agent: Agent) -> str | None:
        return agent.row.cwd if agent.owner == self._program.device else None

    def _shown(self, agent: Agent, call: RemoteCall) -> Wire:
        self._mirror.refresh(agent.id)
        return call.reply(session=self._mirror.row(agent.id) or call.session)

    # Its asks on sessions of our own

    def asked(self, session: LiveSession, key: str) -> bool:
        return is_relayed(session.state.asks.open[key])

    async def answer_here(self, session: LiveSession, params: Any) -> Delivery:
        """The stream must run meanwhile, since the answer comes back on it for us to type."""
        content = session.state.asks.open[params.key].content
        with self._follower.in_use():
            await self.ready()
            self._sessions.find_ask(params.key)
            return await self._deliver(self._mirror.shared_sessions.agent_of(session), content, params)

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


def _in_reach(agent: Agent | None) -> Agent:
    if agent is None:
        raise Refusal("host_lost", "agents-cli does not report that session now. Use its terminal.")
    if lost := agent.device.lost:
        raise Refusal("host_lost", f"Nothing was sent, because {agent.device.name} is out of reach: {lost}")
    return agent


def _take_only(call: RemoteCall, *names: str) -> None:
    """An option that agents-cli would not get is refused, not dropped."""
    for field, _ in given_fields(call.params):
        if field.name not in (*fields_in(call.params, *_OURS), *names):
            flag = field.name.replace("_", "-")
            raise Refusal("not_supported", f"`{call.verb} --{flag}` does not work through agents-cli.")
