from callboard.core.checks import require_session_name
from callboard.core.place import Place
from callboard.core.record import HEIGHT, WIDTH
from callboard.core.role import Limit, Role
from callboard.errors import Refusal
from callboard.sessions import launch
from callboard.sessions.tasks import to_its_end
from callboard.verbs import _starting as starting
from callboard.verbs._origins import OriginRef, as_ancestor, find_origin, in_its_account, inherited_title
from callboard.verbs._registry import Call, OneSession, verb
from callboard.verbs._windows import land


class ForkParams(starting.Launching, kw_only=True):
    session: OriginRef
    name: starting.Name = None
    prompt: starting.Prompt = None


@verb("fork", "owner")
async def fork(call: Call, params: ForkParams) -> OneSession:
    """Start a new session from a copy of a conversation. The original stays as it is."""
    require_session_name(params.name)
    starting.take_surroundings(call, params.env, params.theme)
    origin = await find_origin(call, params.session)
    conversation = origin.saved()
    kind = launch.kind_named(call.board, conversation.harness)
    if not kind.spec.fork:
        raise Refusal(
            "unsupported",
            f"{kind.label} can't fork a conversation.",
            hint="It has no `fork` arguments. Use `callboard handoff`.",
        )
    own, ancestor = origin.record, await as_ancestor(call, origin, "fork")
    record = starting.new_record(
        call,
        name=params.name,
        harness=kind.id,
        cwd=own.cwd if own else conversation.cwd,
        cols=params.cols or (own.cols if own else WIDTH),
        rows=params.rows or (own.rows if own else HEIGHT),
    )
    launch.require_folder_of(conversation.id, record.cwd)
    if own:
        record.args, record.persona = kind.lasting_args(own.args, own.cwd), own.persona
        record.clean_env, record.keep_env = own.clean_env, own.keep_env
        record.place = Place(project=own.place.project, assigned=own.place.assigned)
    else:
        record.args = kind.lasting_args(starting.usual_for(kind, params.usual_args), record.cwd)
    limit = own.budget.step if own and own.budget else Limit()
    starting.cast(call, record, kind, own.role if own else Role(), limit)
    record.opening = kind.forking(conversation.id, conversation.path)
    record.ancestor, record.inherited_title = ancestor, inherited_title(call, origin, "fork")
    record.tracker.facts.title = conversation.title
    env = in_its_account(call, origin, record, kind, params.env)
    starts = launch.start(call.board, record, env, prompt=params.prompt, opening=record.opening)
    row = call.board.row(await to_its_end(starts))
    land(call, row, None, None)
    return OneSession(session=row)
