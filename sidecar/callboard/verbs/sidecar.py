"""The sidecar itself."""

import contextlib
import os
from pathlib import Path
from typing import Annotated

import callboard
from callboard import __version__
from callboard.calls.params import Done, Nothing, Params, about
from callboard.calls.verb import Call, Group, Verb
from callboard.core.wire import Wire
from callboard.errors import Refusal
from callboard.sessions import stopping
from callboard.sessions.tasks import to_its_end
from callboard.upkeep.autostart.keepalive import shutdown_mark


class Process(Wire, kw_only=True):
    pid: int


class StatusResult(Wire, kw_only=True):
    version: str
    socket: str
    launcher: Annotated[str, about("An executable that runs the current version's command line.")]
    log: str
    sidecar: Process | None
    keeper: Process | None
    screen_engine: str | None
    warnings: list[str]


@Verb(
    "status",
    "anyone",
    Group.CALLBOARD,
    changes=False,
    repeatable=False,
    needs_identity=False,
    for_models=False,
)
async def status(call: Call, params: Nothing) -> StatusResult:
    """Say whether the sidecar and the keeper run. It starts neither."""
    board = call.board
    board.settings.refresh()
    return StatusResult(
        version=__version__,
        socket=str(board.home.socket),
        launcher=str(board.home.launcher),
        log=str(board.home.log),
        sidecar=Process(pid=os.getpid()),
        keeper=Process(pid=board.keeper.pid) if board.keeper.pid else None,
        screen_engine=board.terminal_settings.engine,
        warnings=[warning for warning in (board.settings.error, board.store.trouble) if warning],
    )


@Verb("up", "anyone", Group.CALLBOARD, changes=False, for_models=False)
async def up(call: Call, params: Nothing) -> StatusResult:
    """Start or upgrade the sidecar if need be, and say where it listens. Editors begin with this."""
    return await status(call, params)


PACKAGE = os.fsencode(Path(callboard.__file__).resolve().parent).decode(errors="replace")


class Install(Wire, kw_only=True):
    """One copy of Callboard."""

    version: str
    path: Annotated[str | None, about("Its package's folder.")]
    pid: int | None


class VersionResult(Wire, kw_only=True):
    version: Annotated[str, about("On the command line its own, and otherwise the sidecar's.")]
    cli: Annotated[Install | None, about("The command line fills this in.")] = None
    sidecar: Annotated[Install | None, about("Null if none runs.")]


@Verb(
    "version",
    "anyone",
    Group.CALLBOARD,
    changes=False,
    repeatable=False,
    needs_identity=False,
    for_models=False,
)
async def version(call: Call, params: Nothing) -> VersionResult:
    """Name the command line that ran and the sidecar that answered. It starts none."""
    own = Install(version=callboard.__version__, path=PACKAGE, pid=os.getpid())
    return VersionResult(version=own.version, sidecar=own)


@Verb("restart", "person", Group.CALLBOARD)
async def restart(call: Call, params: Nothing) -> Done:
    """Replace the sidecar with one of the newest installed version. Sessions keep running."""
    # While there is no sidecar, the keeper alone holds the sessions.
    await call.board.keeper.check()
    call.client.after_reply(lambda: call.leave("restart"))
    return Done()


class ShutdownParams(Params, kw_only=True):
    force: Annotated[bool, about("Stop the running sessions too. `restore` can resume them.")] = False


@Verb("shutdown", "person", Group.CALLBOARD)
async def shutdown(call: Call, params: ShutdownParams) -> Done:
    """End the sidecar and the keeper."""
    if (live := call.board.sessions.live()) and not params.force:
        count = f"{len(live)} session{'s are' if len(live) > 1 else ' is'}"
        raise Refusal("sessions_running", f"{count} still running. Stop them first, or use --force.")
    return await to_its_end(_stop_all_and_leave(call))


async def _stop_all_and_leave(call: Call) -> Done:
    while live := call.board.sessions.live():
        for session in live:
            session.lifetime.note_interrupted()
        await stopping.stop(*live)
    with contextlib.suppress(OSError):
        shutdown_mark(call.board.home).touch()
    call.client.after_reply(lambda: call.leave("shutdown"))
    return Done()
