"""The verbs on agents-cli's rows. Each is one `agents` command for one gesture."""

import asyncio
import os
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any, Literal, NamedTuple

from msgspec import convert

from callboard.core.answers import fitted
from callboard.core.checks import require_no_nul, require_session_name
from callboard.core.evidence import AskContent
from callboard.core.model import Delivery, Session
from callboard.core.param_roles import ParamRole, fields_in, value_in
from callboard.core.record import Record
from callboard.core.text import readable
from callboard.core.wire import Wire, given_fields
from callboard.errors import Refusal
from callboard.sessions import launch
from callboard.sessions.session import LiveSession
from callboard.sessions.session_list import SessionList
from callboard.sessions.settings import LiveSettings
from callboard.sessions.tasks import to_its_end
from callboard.sources.agents_cli import asks, commands
from callboard.sources.agents_cli.answering import Answers
from callboard.sources.agents_cli.fleet import Agent
from callboard.sources.agents_cli.mirror import Mirror
from callboard.sources.agents_cli.program import Program
from callboard.sources.source import RemoteCall

# Seconds.
STOP_TIMEOUT = 30
# Parameters in these roles are for us, so agents-cli need not take them.
_OURS = (
    *(ParamRole.SESSION, ParamRole.HOST, ParamRole.ENVIRONMENT, ParamRole.USUAL_ARGS),
    *(ParamRole.SESSION_NAME, ParamRole.TERMINAL, ParamRole.WINDOW),
)


class Starter(NamedTuple):
    """Starts a session here, and gives its row."""

    start: Callable[[Record, dict[str, str]], Coroutine[Any, Any, LiveSession]]
    row: Callable[[LiveSession], Session]


class Calls:
    def __init__(
        self,
        sessions: SessionList,
        settings: LiveSettings,
        starter: Starter,
        program: Program,
        mirror: Mirror,
        answers: Answers,
    ) -> None:
        self._sessions, self._settings = sessions, settings
        self._starter, self._program, self._mirror, self._answers = starter, program, mirror, answers
        self._resuming = asyncio.Lock()

    async def answer(self, call: RemoteCall) -> Wire:
        return call.reply(delivery=await self.deliver(self.agent(call), self.content(call), call.params))

    async def deliver(self, agent: Agent | None, content: AskContent, params: Any) -> Delivery:
        agent = _in_reach(agent)
        given = fitted(content, asks.in_our_ids(content, params.choice), params.text, params.answers)
        return await to_its_end(self._answers.give(content, given, lambda: self._mirror.refresh(agent.id)))

    def content(self, call: RemoteCall) -> AskContent:
        """The content of the very ask that the call names. The feed may be a moment behind the stream."""
        agent = self.agent(call)
        received = self._answers.waiting(agent)
        if not (received and call.ask and call.ask.key == agent.key_of(received)):
            raise Refusal(
                "stale_ask", "That ask is no longer open.", hint="See `callboard asks` for those that are."
            )
        return asks.content_of(received.item, agent.row)

    async def detail(self, call: RemoteCall) -> Wire:
        return call.reply(detail=readable(self.content(call).detail))

    def agent(self, call: RemoteCall) -> Agent:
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
        return _in_reach(merged if merged and merged.has_ended else self.agent(call))

    async def flag(self, call: RemoteCall, flag: Literal["favourite", "hide"]) -> Wire:
        agent = self.agent(call)
        self._mirror.flags.set(f"{flag} {agent.id}", None if call.params.off else "on")
        return self._shown(agent, call)

    async def seen(self, call: RemoteCall) -> Wire:
        agent = self.agent(call)
        self._mirror.mark_seen(agent.id)
        return self._shown(agent, call)

    async def stop(self, call: RemoteCall) -> Wire:
        _take_only(call)
        agent = self.agent(call)
        if not agent.has_ended:
            words = commands.stop(_in_reach(agent), is_here=agent.owner == self._program.device)
            await to_its_end(self._program.do(*words, timeout=STOP_TIMEOUT))
            self._mirror.fleet.note_stopped(agent.id)
        return self._shown(agent, call)

    async def resume(self, call: RemoteCall) -> Wire:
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
                    return call.reply(session=self._starter.row(session), started=False)
            return call.reply(session=await self._launch(call, words, self._folder_of(agent)), started=True)

    async def fork(self, call: RemoteCall) -> Wire:
        _take_only(call)
        agent = self._origin(call)
        words = commands.fork(agent, is_here=agent.owner == self._program.device)
        return call.reply(session=await self._launch(call, words, self._folder_of(agent)))

    async def start(self, call: RemoteCall, device: str) -> Wire:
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

    async def harnesses(self, call: RemoteCall) -> Wire:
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
        return self._starter.row(await to_its_end(self._starter.start(record, env)))

    def _folder_of(self, agent: Agent) -> str | None:
        return agent.row.cwd if agent.owner == self._program.device else None

    def _shown(self, agent: Agent, call: RemoteCall) -> Wire:
        self._mirror.refresh(agent.id)
        return call.reply(session=self._mirror.row(agent.id) or call.session)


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
