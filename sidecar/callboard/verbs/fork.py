from callboard.calls import starting
from callboard.calls.origins import OriginRef, as_ancestor, find_origin, in_its_account, inherited_title
from callboard.calls.params import OneSession
from callboard.calls.prompting import preview_prompt
from callboard.calls.verb import Call, Group, Verb
from callboard.calls.windows import land, with_a_tab
from callboard.core.checks import require_session_name
from callboard.core.place import Place
from callboard.core.role import Limit, Role
from callboard.core.wire import Wire
from callboard.errors import Refusal
from callboard.sessions import launch
from callboard.sessions.tasks import to_its_end
from callboard.sources.source import Operation, RemoteCall


class ForkParams(starting.Launching, kw_only=True):
    session: OriginRef
    name: starting.Name = None
    prompt: starting.Prompt = None


async def _remotely(call: Call, remote: RemoteCall) -> Wire:
    return await with_a_tab(call, starting.with_its_own_args(remote))


@Verb(
    "fork",
    "owner",
    Group.CONVERSATIONS,
    runs="at its transcript",
    remotely=_remotely,
    preview=preview_prompt,
    operation=Operation.FORK,
)
async def fork(call: Call, params: ForkParams) -> OneSession:
    """Start a new session from a copy of a conversation. The original stays as it is."""
    require_session_name(params.name)
    starting.take_surroundings(call, params.env, params.theme)
    origin = await find_origin(call, params.session)
    conversation = origin.saved()
    harness = launch.harness_named(call.board, conversation.harness)
    if not harness.spec.fork:
        raise Refusal(
            "unsupported",
            f"{harness.label} can't fork a conversation.",
            hint="It has no `fork` arguments. Use `callboard handoff`.",
        )
    own, ancestor = origin.record, await as_ancestor(call, origin, "fork")
    cols, rows = (own.terminal.cols, own.terminal.rows) if own else (None, None)
    cwd, size = own.cwd if own else conversation.cwd, (params.cols or cols, params.rows or rows)
    record = starting.new_record(call, harness.id, cwd, size, name=params.name)
    launch.require_folder_of(conversation.id, record.cwd)
    if own:
        record.lifetime.args, record.launch.persona = (
            harness.lasting_args(own.lifetime.args, own.cwd),
            own.launch.persona,
        )
        record.launch.clean_env, record.launch.keep_env = own.launch.clean_env, own.launch.keep_env
        record.place = Place(project=own.place.project, assigned=own.place.assigned)
    else:
        record.lifetime.args = harness.lasting_args(
            starting.usual_for(harness, params.usual_args), record.cwd
        )
    limit = own.budget.step if own and own.budget else Limit()
    starting.cast(call, record, harness, own.launch.role if own else Role(), limit)
    record.launch.opening = harness.forking(conversation.id, conversation.path)
    record.labels.ancestor, record.labels.inherited_title = ancestor, inherited_title(call, origin, "fork")
    record.state.facts.title = conversation.title
    env = in_its_account(call, origin, record, harness, params.env)
    starts = launch.start(call.board, record, env, prompt=params.prompt, opening=record.launch.opening)
    row = call.board.row(await to_its_end(starts))
    land(call, row, None, None)
    return OneSession(session=row)
