import asyncio
from collections.abc import Awaitable
from typing import Annotated

from callboard.calls.params import Environment, OneSession, Params, Timeout, about
from callboard.calls.verb import Call, Group, Verb
from callboard.calls.windows import SplitOption, WindowOption, choose_window
from callboard.core.param_roles import ParamRole
from callboard.core.wire import Wire
from callboard.errors import Refusal, in_seconds
from callboard.lead.preview import IS_NO_HARNESS, Preview
from callboard.sessions.board import Board
from callboard.sessions.tasks import in_background, to_its_end
from callboard.verbs.start import StartParams, start_session


class OverlayParams(Params, kw_only=True):
    args: Annotated[list[str], about("The command.", rest=True)]
    cwd: Annotated[str, about("The folder to run in.", fill="folder", metavar="FOLDER"), ParamRole.FOLDER]
    split: SplitOption = None
    window: WindowOption = None
    timeout: Timeout = None
    env: Environment


class OverlayResult(Wire, kw_only=True):
    exit_code: Annotated[int | None, about("128 plus the signal's number if its tab was closed.")]
    text: Annotated[str, about("Its last screen.")]


async def _preview(call: Call, params: OverlayParams, preview: Preview) -> None:
    preview.warnings.append(IS_NO_HARNESS)


@Verb("overlay", "anyone", Group.WINDOW, preview=_preview)
async def overlay(call: Call, params: OverlayParams) -> OverlayResult:
    """Run a command in a temporary tab of the editor, and exit with its code.

    The tab goes when the command ends. Closing the tab ends the command, and so does interrupting this one.
    """
    if not params.args:
        raise Refusal("bad_params", "Give a command after `--`.")
    board, caller = call.board, call.caller
    window = choose_window(call, params.window, params.cwd)
    is_expected = caller.is_person or (caller.session is not None and window.watching == caller.session.id)
    command = StartParams(args=params.args, cwd=params.cwd, env=params.env, no_tab=True)
    # A caller that leaves during the start must not leave the program behind.
    starting = in_background(start_session(call, command))
    try:
        session = board.sessions[(await asyncio.shield(starting)).session.id]
        session.lifetime.make_temporary()
        await board.windows.open_tab(
            window, board.row(session), params.split, focus=is_expected, temporary=True
        )
        if not await session.until(lambda: session.state.exited, params.timeout):
            raise Refusal("timeout", f"It still ran after {in_seconds(params.timeout)}, so it was stopped.")
        session.terminal.catch_up()
        text = session.terminal.screen.text(history=False)
        return OverlayResult(exit_code=session.state.exit_code, text=text)
    finally:
        await to_its_end(_clear_away(board, starting))


async def _clear_away(board: Board, starting: Awaitable[OneSession]) -> None:
    if session := board.sessions.get((await starting).session.id):
        await board.clear_away(session)
