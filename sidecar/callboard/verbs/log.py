from typing import Annotated

from msgspec import structs

from callboard.core.work import Ancestor, Filter, Page, Role
from callboard.history import paging, summing
from callboard.sessions import launch
from callboard.verbs._conversations import Limit, OnConversation, target
from callboard.verbs._registry import Call, Group, Verb, about


class LogParams(OnConversation, kw_only=True):
    role: Annotated[
        list[Role], about("Only these: user, assistant, tool, system.", metavar="ROLE[,ROLE]")
    ] = []
    filter: Annotated[
        list[Filter], about("Only these: you, messages, tools, failures, files.", metavar="FILTER[,FILTER]")
    ] = []
    after: Annotated[str | None, about("What follows this entry; '' is the start.", metavar="CURSOR")] = None
    before: Annotated[str | None, about("What leads up to this entry.", metavar="CURSOR")] = None
    at: Annotated[str | None, about("Only this entry, with its whole text.", metavar="CURSOR")] = None
    path: Annotated[str | None, about("Only the edits of this file, with their diffs.", metavar="FILE")] = (
        None
    )
    limit: Annotated[
        Limit, about("The most to give. Without a cursor, they are the newest.", metavar="N")
    ] = 100


class LogResult(Page, kw_only=True):
    conversation_id: str | None = None
    skipped: Annotated[list[str], about("What of the transcript could not be read.")] = []
    came_from: Annotated[str, about("For a fork or a hand-off, a sentence that names its origin.")] = ""


@Verb(
    "log",
    "anyone",
    Group.CONVERSATIONS,
    repeatable=True,
    changes=False,
    for_views=True,
    runs="at its transcript",
)
async def log(call: Call, params: LogParams) -> LogResult:
    """Print a conversation's timeline: prompts, replies, tools and failures."""
    history, (session, found) = call.parts.history, await target(call, params.session)
    session = session or (launch.session_of(call.board, found.conversation.id) if found else None)
    ancestor, last = session.record.ancestor if session else None, None
    result = LogResult(
        conversation_id=found.conversation.id if found else None,
        came_from=_came_from(call, ancestor) if ancestor else "",
    )
    has_own = await history.query(paging.has_any, found) if found else False
    if session and ancestor and ancestor.how == "fork" and not (has_own or session.tracker.turn):
        # A harness may save nothing of a fork before its first prompt.
        found = await history.indexed(ancestor.conversation_id, ancestor.harness, is_whole=True)
        last = ancestor.cursor
    if found is None:
        return result
    if params.at is not None:
        page = Page(entries=[await history.query(paging.whole, found, params.at)])
    else:
        wanted = paging.Wanted(
            roles=params.role,
            filters=params.filter,
            path=params.path,
            after=params.after,
            before=params.before,
            limit=params.limit,
            last=last,
        )
        page = await history.query(paging.page, found, wanted)
    return structs.replace(
        result, **structs.asdict(page), skipped=await history.query(summing.skipped, found)
    )


def _came_from(call: Call, ancestor: Ancestor) -> str:
    if ancestor.how == "fork":
        return f"Forked from “{ancestor.title}”."
    label = call.board.settings.catalogue.get(ancestor.harness).label
    return f"Handed off from “{ancestor.title}” ({label})."
