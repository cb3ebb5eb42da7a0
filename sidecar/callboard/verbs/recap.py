import time
from datetime import datetime
from typing import Annotated

from msgspec import Meta

from callboard.activity.recap import (
    RULES,
    PersonaTally,
    SessionTally,
    Tally,
    add_history,
    by_persona,
    ranked,
    session_tallies,
    total,
)
from callboard.calls.params import Params, about
from callboard.calls.projects import Here
from callboard.calls.verb import Call, Group, Verb
from callboard.core.order import by_name, moment
from callboard.core.param_roles import ParamRole
from callboard.core.wire import Wire
from callboard.errors import Refusal
from callboard.history.selection import time_of

_WHEN = "An age such as 8h or 7d, `today`, `yesterday`, a date, or a time in ISO 8601."


class RecapParams(Params, kw_only=True):
    since: Annotated[str, about(_WHEN, metavar="WHEN")] = "24h"
    project: Annotated[str | None, about("Only this one, by its name, id or path."), ParamRole.PROJECT] = None
    cwd: Here = ""


class Recap(Wire, kw_only=True):
    since: datetime
    total: Tally
    sessions: Annotated[list[SessionTally], Meta(description="By rank.")]
    personas: Annotated[list[PersonaTally], Meta(description="By rank.")]
    rules: Annotated[list[str], Meta(description="The first that tells two apart decides their rank.")]
    notes: Annotated[list[str], Meta(description="What is missing from it, and why.")] = []


@Verb("recap", "anyone", Group.PROJECTS, changes=False, for_views=True)
async def recap(call: Call, params: RecapParams) -> Recap:
    """Rank what each session and persona finished, merged and cost, and how long it waited for you."""
    parts, now = call.parts, time.time()
    if (start := time_of(params.since)) > now:
        raise Refusal("bad_time", f"{params.since!r} is still to come. {_WHEN}")
    since = moment(max(start, 0))
    project = None if params.project is None else call.project(params.project, params.cwd).id
    found = [
        each
        for each in await session_tallies(parts.timeline, since, moment(now))
        if project in (None, each.project)
        and (call.reach.has_session(each.session_id) if each.listed else call.reach.is_everything)
    ]
    try:
        is_indexing = await parts.history.catch_up() is not None
        await add_history(parts.history, found, since)
        notes = ["Transcripts are still being read, so tokens and cost may be short."] * is_indexing
    except Refusal as refusal:
        notes = [f"Tokens and cost are missing. {refusal.plain}"]
    sessions = ranked(each for each in found if not each.is_empty)
    rows = filter(None, (call.board.feed.row(each.session_id) for each in sessions))
    if hosts := sorted({row.host for row in rows} - {call.board.host}, key=by_name):
        notes.append(f"Tokens and cost on {', '.join(hosts)} are not counted: the transcripts are there.")
    for each in sessions:
        each.title = each.title or each.session_id
        if not each.listed and (known := parts.projects.saved_projects.of_id(each.project)):
            each.project_name = known.name
    return Recap(
        since=since,
        total=total(sessions),
        sessions=sessions,
        personas=by_persona(sessions),
        rules=list(RULES),
        notes=notes,
    )
