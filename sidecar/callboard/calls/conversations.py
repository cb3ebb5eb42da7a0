"""What the verbs of the history share."""

import contextlib
from typing import Annotated

from msgspec import Meta

from callboard.calls.params import Params, about
from callboard.calls.verb import Call
from callboard.core.param_roles import ParamRole
from callboard.errors import Refusal, unknown_session
from callboard.harnesses.reading import readers
from callboard.history import finding
from callboard.history.finding import Indexed
from callboard.history.selection import Selection, time_of
from callboard.sessions.session import LiveSession

Limit = Annotated[int, Meta(ge=1, le=100_000)]
_WHEN = "A date, a time in ISO 8601, `today`, `yesterday`, or an age such as 12h, 7d or 2w."


class OnConversation(Params, kw_only=True):
    session: Annotated[
        str,
        about("A session's id, the start of one, a name, `self`, or a conversation's id.", positional=True),
        ParamRole.SESSION,
    ]


class Within(Params, kw_only=True):
    cwd: Annotated[
        str | None, about("Only in this folder and below it.", metavar="FOLDER", path=True), ParamRole.FOLDER
    ] = None
    harness: Annotated[str | None, about("Only of this harness."), ParamRole.HARNESS] = None
    since: Annotated[str | None, about(f"Only from then on. {_WHEN}", metavar="WHEN")] = None
    until: Annotated[str | None, about("Only up to then; a date counts whole.", metavar="WHEN")] = None
    env: Annotated[
        dict[str, str],
        about(
            "The caller's environment, for where it has the harnesses keep their files.", fill="environment"
        ),
        ParamRole.ENVIRONMENT,
    ] = {}


async def target(call: Call, reference: str) -> tuple[LiveSession | None, Indexed | None]:
    """A session need not have a transcript, nor a conversation a session."""
    history = call.parts.history
    if session := call.session_if_any(reference):
        return session, await history.indexed_for(session)
    with contextlib.suppress(Refusal):
        # An agent that was started elsewhere on this machine.
        reference = call.board.feed.find(reference).conversation_id or reference
    if not (found := await history.indexed(reference)):
        raise unknown(reference)
    call.reach.require_folder(found.conversation.cwd)
    return None, found


def unknown(reference: str) -> Refusal:
    cure = "See `callboard ls --all` and `callboard history`."
    return unknown_session(f"There is no session or conversation {reference!r}.", cure)


async def scope_of(call: Call, params: Within) -> Selection:
    if params.harness is not None and params.harness not in readers():
        known = ", ".join(readers())
        raise Refusal("unknown_harness", f"There is no history of {params.harness!r}, only of {known}.")
    history, folders = call.parts.history, None
    if call.caller.is_person:
        history.meet_accounts(params.env)
    if not call.reach.is_everything:
        await history.catch_up()
        folders = list(filter(call.reach.has_folder, await history.query(finding.folders)))
    return Selection(
        cwd=params.cwd,
        folders=folders,
        harness=params.harness,
        since=time_of(params.since) if params.since else 0,
        until=time_of(params.until, is_end=True) if params.until else Selection().until,
    )
