from typing import Annotated

from callboard.calls import starting
from callboard.calls.origins import Origin, OriginRef, as_ancestor, find_origin, inherited_title
from callboard.calls.params import about
from callboard.calls.prompting import preview_prompt
from callboard.calls.verb import Call, Group, Verb
from callboard.calls.windows import with_a_tab
from callboard.core.model import Session
from callboard.core.param_roles import ParamRole
from callboard.core.record import HEIGHT, WIDTH
from callboard.core.wire import Wire
from callboard.core.work import Conversation
from callboard.errors import Refusal
from callboard.history.handoff import Recap, first_prompt
from callboard.lead.preview import Preview
from callboard.sessions import launch
from callboard.verbs.start import StartParams, preview_start, start_session

# Of the latest entries of each kind, how many are looked at.
MESSAGES = 60
EDITS = 500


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


async def _preview(call: Call, params: HandoffParams, preview: Preview) -> None:
    await preview_prompt(call, params, preview)
    cwd = params.cwd or call.session(params.session).record.cwd
    start = StartParams(
        harness=params.harness, args=params.args, cwd=cwd, persona=params.persona, env=params.env
    )
    await preview_start(call, start, preview)


@Verb(
    "handoff", "owner", Group.CONVERSATIONS, runs="at its transcript", remotely=with_a_tab, preview=_preview
)
async def handoff(call: Call, params: HandoffParams) -> HandedOff:
    """Start another harness or account on a recap of a conversation. The original stays as it is."""
    harness = launch.harness_named(call.board, params.harness)
    if not harness.is_agent:
        raise Refusal("unsupported", f"{harness.label} is no agent, and would run the recap as commands.")
    origin = await find_origin(call, params.session)
    conversation, own = origin.saved(), origin.record
    cwd = params.cwd or (own.cwd if own else conversation.cwd)
    launch.require_folder_of(conversation.id, cwd)
    recap = await _recap(call, origin, conversation, params.prompt)
    ancestor = await as_ancestor(call, origin, "handoff")
    started = await start_session(
        call,
        StartParams(
            harness=harness.id,
            args=params.args,
            usual_args=params.usual_args,
            name=params.name,
            cwd=cwd,
            project=own.place.project if own and own.place.assigned and not params.cwd else None,
            prompt=recap,
            account=params.account or (conversation.account if harness.id == conversation.harness else None),
            persona=params.persona,
            cols=params.cols or (own.terminal.cols if own else WIDTH),
            rows=params.rows or (own.terminal.rows if own else HEIGHT),
            env=params.env,
            theme=params.theme,
        ),
    )
    if taker := call.board.sessions.get(started.session.id):
        taker.labels.set(ancestor=ancestor, inherited_title=inherited_title(call, origin, "hand-off"))
    return HandedOff(session=call.board.row(taker) if taker else started.session, recap=recap)


async def _recap(call: Call, origin: Origin, conversation: Conversation, task: str | None) -> str:
    history = call.parts.history
    first = await history.entries(conversation, filters=["you"], after="", limit=1)
    latest = await history.entries(conversation, filters=["you", "messages"], limit=MESSAGES)
    edits = await history.entries(conversation, filters=["files"], limit=EDITS)
    saved = await history.indexed(conversation.id, conversation.harness, is_whole=True)
    live = origin.session.state.facts.checklist if origin.session else []
    facts = Recap(
        label=call.board.settings.catalogue.get(conversation.harness).label,
        conversation=conversation,
        first=first.entries[0] if first.entries else None,
        latest=latest,
        edits=edits.entries,
        work=await history.work(conversation),
        checklist=live or (saved.notes.checklist if saved else []),
    )
    return first_prompt(facts, task)
