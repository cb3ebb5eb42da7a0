"""The verbs on agents-cli's rows. Each is one `agents` command for one gesture."""

import asyncio
import os
import time
from pathlib import Path
from typing import Any

from msgspec import convert

from callboard.core.answers import fitted
from callboard.core.checks import require_no_nul, require_session_name
from callboard.core.evidence import Need
from callboard.core.model import Delivery, Session
from callboard.core.record import HEIGHT, WIDTH, Record
from callboard.core.text import readable
from callboard.core.wire import Wire, given_fields
from callboard.errors import Refusal
from callboard.sessions import launch
from callboard.sessions.board import Board
from callboard.sessions.tasks import to_its_end
from callboard.sources.agents_cli import asks, launches
from callboard.sources.agents_cli.answering import Answers
from callboard.sources.agents_cli.fleet import Agent
from callboard.sources.agents_cli.mirror import Mirror
from callboard.sources.agents_cli.program import Program
from callboard.sources.source import Errand

# Seconds.
STOP_PATIENCE = 30
# The parameters that describe our terminal, and not what runs in it.
_OF_THE_TERMINAL = ("name", "cols", "rows", "clean_env", "keep_env")
_ALWAYS = ("session", "host", "env", "theme", "split", "no_tab", "usual_args", *_OF_THE_TERMINAL)


class Errands:
    def __init__(self, board: Board, program: Program, mirror: Mirror, answers: Answers) -> None:
        self._board, self._program, self._mirror, self._answers = board, program, mirror, answers
        self._resuming = asyncio.Lock()

    async def answer(self, agent: Agent | None, need: Need, params: Any) -> Delivery:
        agent = _in_reach(agent)
        given = fitted(need, asks.in_our_ids(need, params.choice), params.text, params.answers)
        return await to_its_end(self._answers.give(need, given, lambda: self._mirror.refresh(agent.id)))

    def need(self, errand: Errand) -> Need:
        """That of the very ask that the call names: the feed may be a moment behind the stream."""
        agent = self.agent(errand)
        heard = self._answers.waiting(agent)
        if not (heard and errand.ask and errand.ask.key == agent.key_of(heard)):
            raise Refusal(
                "stale_ask", "That ask is no longer open.", hint="See `callboard asks` for those that are."
            )
        return asks.need_of(heard.item, agent.row)

    def detail(self, errand: Errand) -> str:
        return readable(self.need(errand).detail)

    def agent(self, errand: Errand) -> Agent:
        if agent := self._mirror.fleet.find(errand.session.id if errand.session else ""):
            return agent
        raise Refusal(
            "unknown_session",
            f"agents-cli has no such session on {errand.host}.",
            hint="See `callboard ls --all`.",
        )

    def _origin(self, errand: Errand) -> Agent:
        """By its whole id also once its card has merged with a terminal of ours, as after a `resume`."""
        merged = None if errand.session else self._mirror.fleet.find(errand.params.session)
        return _in_reach(merged if merged and merged.has_ended else self.agent(errand))

    def flag(self, errand: Errand) -> Session | None:
        agent = self.agent(errand)
        self._mirror.flags.set(f"{errand.verb} {agent.id}", None if errand.params.off else "on")
        return self._shown(agent, errand)

    def seen(self, errand: Errand) -> Session | None:
        agent = self.agent(errand)
        self._mirror.mark_seen(agent.id)
        return self._shown(agent, errand)

    async def stop(self, errand: Errand) -> Session | None:
        _take_only(errand)
        agent = self.agent(errand)
        if not agent.has_ended:
            words = launches.stop(_in_reach(agent), is_here=agent.owner == self._program.device)
            await to_its_end(self._program.do(*words, patience=STOP_PATIENCE))
            self._mirror.fleet.note_stopped(agent.id)
        return self._shown(agent, errand)

    async def resume(self, errand: Errand) -> tuple[Session | None, bool]:
        """The session, and whether it was started. One that runs is not started twice."""
        _take_only(errand)
        agent = self._origin(errand)
        if not agent.has_ended:
            return errand.session, False
        if agent.row.resumable is False:
            raise Refusal("not_resumable", "agents-cli says that this session can't be resumed.")
        words = launches.resume(agent)
        async with self._resuming:
            # The stream may not have noticed an earlier one yet.
            for session in self._board.live():
                if launches.resumed_by(session.record.args) == agent.row.session_id:
                    return self._board.row(session), False
            return await self._launch(errand, words, self._folder_of(agent)), True

    async def fork(self, errand: Errand) -> Session:
        _take_only(errand)
        agent = self._origin(errand)
        words = launches.fork(agent, is_here=agent.owner == self._program.device)
        return await self._launch(errand, words, self._folder_of(agent))

    async def start(self, errand: Errand, device: str) -> Session:
        _take_only(errand, "harness", "args", "cwd", "project", "prompt")
        params = errand.params
        if not params.harness:
            raise Refusal("bad_params", f"agents-cli starts only harnesses on {errand.host}. Name one.")
        words = launches.start(
            params.harness,
            device,
            cwd=params.cwd,
            project=params.project and params.project.removeprefix(f"{errand.host}:"),
            prompt=params.prompt,
            args=params.args,
        )
        return await self._launch(errand, words, params.cwd)

    async def harnesses(self, errand: Errand) -> Wire:
        """What `start` can ask a device for."""
        unknown = {"version": None, "tested": None, "install": "", "update": ""}
        through = {"installed": True, "path": await self._program.require(dict(errand.params.env))}
        offered = [
            {"id": kind.id, "label": kind.label, "mark": kind.spec.mark, **through, **unknown}
            for kind in self._board.settings.catalogue.kinds.values()
            if kind.is_agent
        ]
        doubt = f"agents-cli starts these, and does not say which of them {errand.host} has."
        return convert({"harnesses": offered, "warnings": [doubt]}, errand.result)

    async def _launch(self, errand: Errand, words: list[str], folder: str | None) -> Session:
        """The command is interactive, so it gets a terminal of ours, wherever its agent then runs."""
        board, params, parent = self._board, errand.params, errand.caller.session
        env = dict(params.env)
        args = [await self._program.require(env), *words]
        require_no_nul(*args, *env, *env.values())
        require_session_name(getattr(params, "name", None))
        session_id = launch.new_id(board)
        given = {name: getattr(params, name, None) for name in _OF_THE_TERMINAL}
        terminal: dict[str, Any] = {"cols": WIDTH, "rows": HEIGHT} | {
            k: v for k, v in given.items() if v is not None
        }
        record = Record(
            id=session_id,
            cwd=folder if folder and os.path.isdir(folder) else str(Path.home()),  # noqa: PTH112, ASYNC240
            args=args,
            parent_id=parent.id if parent else None,
            started_at=time.time(),
            tracker=launch.new_tracker(session_id),
            **terminal,
        )
        return board.row(await to_its_end(launch.start(board, record, env)))

    def _folder_of(self, agent: Agent) -> str | None:
        return agent.row.cwd if agent.owner == self._program.device else None

    def _shown(self, agent: Agent, errand: Errand) -> Session | None:
        self._mirror.refresh(agent.id)
        return self._mirror.row(agent.id) or errand.session


def _in_reach(agent: Agent | None) -> Agent:
    if agent is None:
        raise Refusal("host_lost", "agents-cli does not report that session now. Use its terminal.")
    if lost := agent.device.lost:
        raise Refusal("host_lost", f"Nothing was sent, because {agent.device.name} is out of reach: {lost}")
    return agent


def _take_only(errand: Errand, *names: str) -> None:
    """An option that agents-cli would not get is refused, not dropped."""
    for field, _ in given_fields(errand.params):
        if field.name not in (*_ALWAYS, *names):
            flag = field.name.replace("_", "-")
            raise Refusal("not_supported", f"`{errand.verb} --{flag}` does not work through agents-cli.")
