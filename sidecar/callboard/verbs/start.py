import time
from typing import Annotated

from callboard.core.record import Record
from callboard.core.text import has_control
from callboard.errors import Refusal
from callboard.sessions import launch
from callboard.sessions.tasks import to_its_end
from callboard.verbs._registry import Call, Colours, Cols, Environment, OneSession, Params, Rows, about, verb
from callboard.verbs.attach import theme_of

NAME_LIMIT = 80


class StartParams(Params, kw_only=True):
    harness: Annotated[str | None, about("One that `harnesses` lists.", positional=True)] = None
    args: Annotated[list[str], about("The harness's own arguments, or any command.", rest=True)] = []
    name: Annotated[str | None, about("A name, unique among running sessions.")] = None
    cwd: Annotated[str, about("The folder to run in.", fill="folder", metavar="FOLDER")]
    prompt: Annotated[str | None, about("Sent as soon as it can take one.", metavar="TEXT")] = None
    cols: Annotated[Cols, about("The terminal's width.")] = 120
    rows: Annotated[Rows, about("The terminal's height.")] = 32
    clean_env: Annotated[bool, about("Pass only HOME, PATH, the user, the shell and the locale.")] = False
    keep_env: Annotated[list[str], about("With --clean-env, pass this variable too.", metavar="NAME")] = []
    env: Environment
    theme: Annotated[Colours | None, about("The colours that it will be shown in.", hidden=True)] = None


@verb("start", "anyone")
async def start(call: Call, params: StartParams) -> OneSession:
    """Start a harness, or any program, in a terminal of its own."""
    _check(params)
    board, parent = call.board, call.caller.session
    if params.theme:
        board.set_theme(theme_of(params.theme))
    session_id = launch.new_id(board)
    record = Record(
        id=session_id,
        name=params.name,
        harness=params.harness,
        cwd=params.cwd,
        args=params.args,
        clean_env=params.clean_env,
        keep_env=params.keep_env,
        parent_id=parent.id if parent else None,
        by_person=call.caller.is_person,
        started_at=time.time(),
        cols=params.cols,
        rows=params.rows,
        tracker=launch.new_tracker(session_id),
    )
    session = await to_its_end(launch.start(board, record, params.env, prompt=params.prompt))
    return OneSession(session=board.row(session))


def _check(params: StartParams) -> None:
    name = params.name
    if params.harness is None and not params.args:
        raise Refusal("bad_params", "Name a harness, or give a command after `--`.")
    if params.keep_env and not params.clean_env:
        raise Refusal("bad_params", "--keep-env goes with --clean-env.")
    if name is not None and (
        not name.strip() or len(name) > NAME_LIMIT or has_control(name) or name == "self"
    ):
        rule = f"1 to {NAME_LIMIT} characters on one line, without control characters, and is not `self`"
        raise Refusal("bad_name", f"A name has {rule}.")
    if any("\0" in text for text in (params.cwd, *params.args, *params.env, *params.env.values())):
        raise Refusal("bad_params", "A folder, argument or variable can't hold a NUL character.")
