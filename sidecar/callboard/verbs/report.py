from typing import Annotated, Literal

from msgspec import UNSET, Meta

from callboard.calls.params import SESSION_HELP, OneSession, Params, about
from callboard.calls.verb import Call, Group, Verb
from callboard.core.evidence import Learned
from callboard.core.model import Background
from callboard.core.param_roles import ParamRole
from callboard.core.status_report import Report, Status
from callboard.core.text import one_line
from callboard.errors import Refusal

Line = Annotated[str, Meta(max_length=2000)]
_STATE = "`done` ends a turn, `blocked` opens an ask that is answered by a typed line, `error` is a failure."


class ReportParams(Params, kw_only=True):
    state: Annotated[Status | None, about(_STATE, positional=True), ParamRole.RECORDED] = None
    message: Annotated[Line, about("What it does, asks or failed at.", metavar="TEXT")] = ""
    kind: Annotated[Literal["question", "permission", "auth"] | None, about("What it is blocked on.")] = None
    progress: Annotated[Annotated[int, Meta(ge=0, le=100)] | None, about("0 to 100.", metavar="N")] = None
    model: Annotated[
        Annotated[str, Meta(max_length=200)] | None, about("The model that it uses."), ParamRole.RECORDED
    ] = None
    subagents: Annotated[
        Annotated[list[Line], Meta(max_length=256)] | None,
        about("All that run now, one line each. Give none when the last has ended.", metavar="TEXT", bare=[]),
    ] = None
    reply: Annotated[
        Annotated[str, Meta(max_length=100_000)] | None,
        about("This turn's reply, which `send --wait` returns.", metavar="TEXT"),
    ] = None
    session: Annotated[str, about(f"The session that reports. {SESSION_HELP}"), ParamRole.SESSION] = "self"


@Verb("report", "owner", Group.SCRIPTS, suggests="running", needs_models_session=True)
async def report(call: Call, params: ReportParams) -> OneSession:
    """Say what your program is doing, if it can't print OSC 7501."""
    session = call.session(params.session)
    _check(params)
    session.require_running()
    session.look()
    if session.driver.reports_details:
        message = f"{session.label} tells its own state, and a report would overrule that. Use `notify`."
        raise Refusal("not_supported", message)
    if params.state:
        call.caller.require_may_report(session)
    said = params.state and Report(
        state=params.state,
        kind=params.kind or "",
        msg=one_line(params.message, 2000),
        progress=params.progress,
    )
    # The reply belongs to the turn that this report begins or ends.
    if said and said.state == "working":
        session.take_report(said, call.client.pid)
    session.observe(_learned(params))
    if said and said.state != "working":
        session.take_report(said, call.client.pid)
    session.publish()
    return OneSession(session=call.board.row(session))


def _check(params: ReportParams) -> None:
    if params.state is None and (params.message or params.progress is not None):
        raise Refusal("bad_params", "--message and --progress go with a state.")
    if params.kind and params.state != "blocked":
        raise Refusal("bad_params", "--kind goes with the state `blocked`.")
    if (params.state, params.model, params.subagents, params.reply) == (None,) * 4:
        raise Refusal("bad_params", "Give a state, --model, --subagents or --reply.")


def _learned(params: ReportParams) -> Learned:
    running = [
        Background(id=f"reported/{number}", kind="subagent", text=one_line(text, 200))
        for number, text in enumerate(params.subagents or [], 1)
    ]
    return Learned(
        model=UNSET if params.model is None else one_line(params.model, 200) or None,
        last_words=UNSET if params.reply is None else params.reply,
        background=UNSET if params.subagents is None and params.state != "clear" else running,
    )
