"""Starting a new session from a conversation that stays as it is."""

from typing import Annotated

from callboard.calls import starting
from callboard.calls.new_session import preview_start, start_params, start_session
from callboard.calls.origins import Origin, OriginRef, find_origin
from callboard.calls.params import OneSession, about
from callboard.calls.verb import Call, Group, Verb
from callboard.calls.windows import open_new_tab, with_a_tab
from callboard.core.checks import require_session_name
from callboard.core.model import Session
from callboard.core.param_roles import ParamRole
from callboard.core.place import Place
from callboard.core.role import Limit, Role
from callboard.core.wire import Wire
from callboard.errors import Refusal
from callboard.history.handoff import recap_of
from callboard.lead.preview import Preview
from callboard.sessions import launch
from callboard.sessions.tasks import to_its_end
from callboard.sources.source import Operation, RemoteCall
from callboard.verbs.send import preview_prompt


class ForkParams(starting.Launching, kw_only=True):
    session: OriginRef
    name: starting.Name = None
    prompt: starting.Prompt = None


async def _fork_remotely(call: Call, remote: RemoteCall) -> Wire:
    return await with_a_tab(call, starting.with_its_own_args(remote))


@Verb(
    "fork",
    "owner",
    Group.CONVERSATIONS,
    runs="at its transcript",
    remotely=_fork_remotely,
    preview=preview_prompt,
    operation=Operation.FORK,
)
async def fork(call: Call, params: ForkParams) -> OneSession:
    """Start a new session from a copy of a conversation. The original stays as it is."""
    require_session_name(params.name)
    starting.use_theme(call, params.theme)
    origin = await find_origin(call, params.session)
    conversation, ancestor = origin.saved(), await origin.as_ancestor("fork")
    record, harness = origin.new_record(params, "fork")
    if own := origin.record:
        record.launch.persona = own.launch.persona
        record.launch.clean_env, record.launch.keep_env = own.launch.clean_env, own.launch.keep_env
        record.place = Place(project=own.place.project, assigned=own.place.assigned)
    limit = own.budget.step if own and own.budget else Limit()
    starting.assign_role(call, record, harness, own.launch.role if own else Role(), limit)
    record.launch.opening = harness.forking(conversation.id, conversation.path)
    record.labels.name, record.labels.inherited_title = params.name, origin.inherited_title("fork")
    record.labels.ancestor, record.state.facts.title = ancestor, conversation.title
    env = origin.with_account(record, harness, params.env)
    starts = launch.start(call.board, record, env, prompt=params.prompt, opening=record.launch.opening)
    row = call.board.row(await to_its_end(starts))
    open_new_tab(call, row)
    return OneSession(session=row)


class HandoffParams(starting.Launching, kw_only=True):
    session: OriginRef
    harness: Annotated[
        str, about("The harness that takes over. It may be the same.", positional=True), ParamRole.HARNESS
    ]
    name: starting.Name = None
    cwd: Annotated[
        str | None, about("In place of the conversation's.", path=True, metavar="FOLDER"), ParamRole.FOLDER
    ] = None
    prompt: Annotated[
        str | None, about("What it should do after the recap.", metavar="TEXT"), ParamRole.PROMPT
    ] = None
    account: starting.AccountName = None
    persona: starting.PersonaName = None
    args: Annotated[list[str], about("The new harness's own arguments.", rest=True)] = []


class HandedOff(Wire, kw_only=True):
    session: Session
    recap: Annotated[str, about("What the new session is told.")]


async def _handoff_remotely(call: Call, remote: RemoteCall) -> Wire:
    return await with_a_tab(call, starting.with_usual_as_args(remote, has_role=bool(remote.params.persona)))


async def _preview_handoff(call: Call, params: HandoffParams, preview: Preview) -> None:
    await preview_prompt(call, params, preview)
    cwd = params.cwd or call.session(params.session).record.cwd
    await preview_start(call, start_params(params, cwd=cwd), preview)


@Verb(
    "handoff",
    "owner",
    Group.CONVERSATIONS,
    runs="at its transcript",
    remotely=_handoff_remotely,
    preview=_preview_handoff,
)
async def handoff(call: Call, params: HandoffParams) -> HandedOff:
    """Start another harness or account on a recap of a conversation. The original stays as it is.

    The recap is made without a model. It quotes the first request, the last 12,000 characters of messages,
    the checklist, the files changed, the last test and what was made.
    """
    harness = launch.harness_named(call.board, params.harness)
    if not harness.is_agent:
        raise Refusal("unsupported", f"{harness.label} is no agent, and would run the recap as commands.")
    origin = await find_origin(call, params.session)
    conversation, own = origin.saved(), origin.record
    cwd = params.cwd or origin.folder
    launch.require_folder_of(conversation.id, cwd)
    recap = await _recap(call, origin, params.prompt)
    ancestor = await origin.as_ancestor("handoff")
    cols, rows = origin.size(params)
    project = own.place.project if own and own.place.assigned and not params.cwd else None
    account = params.account or (conversation.account if harness.id == conversation.harness else None)
    start = start_params(
        params, cwd=cwd, project=project, prompt=recap, account=account, cols=cols, rows=rows
    )
    taker = await start_session(call, start)
    with taker.relabel() as labels:
        labels.ancestor, labels.inherited_title = ancestor, origin.inherited_title("hand-off")
    return HandedOff(session=call.board.row(taker), recap=recap)


async def _recap(call: Call, origin: Origin, task: str | None) -> str:
    history, conversation = call.parts.history, origin.saved()
    if not (indexed := await history.indexed(conversation.id, conversation.harness, is_whole=True)):
        raise Refusal("no_conversation", "Its transcript has just been deleted, so there is no recap.")
    label = call.board.settings.catalogue.get(conversation.harness).label
    checklist = origin.session.state.facts.checklist if origin.session else []
    return await history.query(recap_of, indexed, label, checklist, task)
