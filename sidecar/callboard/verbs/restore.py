"""Bringing sessions back after the machine went down."""

import asyncio
import shlex
from typing import Annotated

from callboard.calls.params import Environment, OnSession, Params, about
from callboard.calls.verb import Call, Group, Verb
from callboard.core.model import Session
from callboard.core.param_roles import ParamRole
from callboard.core.wire import Wire
from callboard.errors import Refusal
from callboard.sessions import launch
from callboard.sessions.board import Board
from callboard.sessions.session import LiveSession
from callboard.sessions.tasks import to_its_end

AT_A_TIME = 3
START_TIMEOUT = 15


class RestoreParams(Params, kw_only=True):
    session: Annotated[
        str | None, about("Just this one, however it ended.", positional=True), ParamRole.SESSION
    ] = None
    host: Annotated[str | None, about("Those of a host from `hosts ls`."), ParamRole.HOST] = None
    env: Environment


class Failure(Wire, kw_only=True):
    id: Annotated[str, ParamRole.SESSION]
    message: str
    plain: Annotated[str, about("The message without Callboard's commands and flags.")] = ""


class RestoreResult(Wire, kw_only=True):
    sessions: list[Session]
    failures: list[Failure]


@Verb("restore", "person", Group.CONVERSATIONS, suggests="ended")
async def restore(call: Call, params: RestoreParams) -> RestoreResult:
    """Resume the sessions that were running when the machine went down, a few at a time."""
    board = call.board
    if params.session is not None:
        session = await to_its_end(launch.restore(board, call.session(params.session), params.env))
        return RestoreResult(sessions=[board.row(session)], failures=[])
    return await to_its_end(_restore_all(board, params.env))


async def _restore_all(board: Board, env: dict[str, str]) -> RestoreResult:
    waiting = sorted(
        (s for s in board.sessions.values() if s.record.lifetime.restorable),
        key=lambda s: s.record.launch.started_at,
    )
    restored: list[LiveSession] = []
    failures: list[Failure] = []

    async def restore_one(ended: LiveSession) -> None:
        try:
            session = await launch.restore(board, ended, env)
        except Refusal as refusal:
            if refusal.code != "running":
                failures.append(Failure(id=ended.id, message=str(refusal), plain=refusal.plain))
        else:
            restored.append(session)
            await session.until(lambda: session.state.name != "starting", START_TIMEOUT if waiting else 0)

    async def take_turns() -> None:
        while waiting:
            await restore_one(waiting.pop(0))

    await asyncio.gather(*(take_turns() for _ in range(AT_A_TIME)))
    return RestoreResult(sessions=[board.row(session) for session in restored], failures=failures)


class PinParams(OnSession, kw_only=True):
    command: Annotated[list[str], about("For a shell, the command to run in it.", rest=True)] = []
    off: Annotated[bool, about("Remove the pin.")] = False


class PinResult(Wire, kw_only=True):
    pinned: str | None


@Verb("pin", "person", Group.CONVERSATIONS)
async def pin(call: Call, params: PinParams) -> PinResult:
    """Have `restore` run a command again: one that you give to a shell, or a plain program's own."""
    session = call.session(params.session)
    record = session.record
    if params.off:
        session.lifetime.pin(None)
    elif session.launched_as.driver.is_shell and params.command:
        session.lifetime.pin(shlex.join(params.command))
        if record.lifetime.process and not session.state.exited:
            session.foreground.take_folder_of(record.lifetime.process.pid)
    elif record.launch.harness is None and not params.command:
        session.lifetime.pin(shlex.join(record.lifetime.args))
    else:
        raise Refusal("bad_params", "Pin a shell with a command after `--`, or a plain program without one.")
    return PinResult(pinned=record.lifetime.pinned)
