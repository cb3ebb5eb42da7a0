import os
from typing import Annotated

from callboard import __version__
from callboard.core.wire import Wire
from callboard.verbs._registry import Call, Group, Nothing, Verb, about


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


@Verb("status", "anyone", Group.CALLBOARD, changes=False, needs_identity=False, for_models=False)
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
