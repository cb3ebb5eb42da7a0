"""Questions about one conversation."""

import contextlib
from datetime import datetime
from sqlite3 import Connection
from typing import Annotated

from msgspec import field, structs

from callboard.calls.params import Limit, Params, about
from callboard.calls.verb import Call, Group, Verb
from callboard.core.model import Task
from callboard.core.param_roles import ParamRole
from callboard.core.text import one_line, readable
from callboard.core.wire import Wire
from callboard.core.work import Ancestor, Attachment, Filter, Made, Page, Role, Work
from callboard.errors import Refusal, unknown_conversation
from callboard.history import paging, summary
from callboard.history.finding import Indexed
from callboard.history.summary import ChangedFile, Since
from callboard.sessions import launch
from callboard.sessions.session import LiveSession


class OnConversation(Params, kw_only=True):
    session: Annotated[
        str,
        about("A session's id, the start of one, a name, `self`, or a conversation's id.", positional=True),
        ParamRole.SESSION,
    ]


async def _target(call: Call, reference: str) -> tuple[LiveSession | None, Indexed | None]:
    """A session need not have a transcript, nor a conversation a session."""
    history = call.parts.history
    if session := call.session_if_any(reference):
        return session, await history.indexed_for(session)
    with contextlib.suppress(Refusal):
        # An agent that was started elsewhere on this machine.
        reference = call.board.feed.find(reference).conversation_id or reference
    if not (found := await history.indexed(reference)):
        raise unknown_conversation(reference)
    call.reach.require_folder(found.conversation.cwd)
    return None, found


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


@Verb("log", "anyone", Group.CONVERSATIONS, changes=False, for_views=True, runs="at its transcript")
async def log(call: Call, params: LogParams) -> LogResult:
    """Print a conversation's timeline: prompts, replies, tools and failures.

    Turns that the harness rewound or compacted stay in it. An entry keeps the last 2,000 characters of a
    command's output, and the first 65,536 of a diff. A cursor whose entry has left the transcript is refused
    as `stale_cursor`.
    """
    history, (session, found) = call.parts.history, await _target(call, params.session)
    session = session or (launch.session_of(call.board, found.conversation.id) if found else None)
    ancestor, last = session.record.labels.ancestor if session else None, None
    result = LogResult(
        conversation_id=found.conversation.id if found else None,
        came_from=_came_from(call, ancestor) if ancestor else "",
    )
    has_own = await history.query(paging.has_any, found) if found else False
    if session and ancestor and ancestor.how == "fork" and not (has_own or session.state.turn):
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
        result, **structs.asdict(page), skipped=await history.query(summary.skipped, found)
    )


def _came_from(call: Call, ancestor: Ancestor) -> str:
    if ancestor.how == "fork":
        return f"Forked from “{ancestor.title}”."
    label = call.board.settings.catalogue.get(ancestor.harness).label
    return f"Handed off from “{ancestor.title}” ({label})."


class ReplyParams(OnConversation, kw_only=True):
    after: Annotated[str | None, about("Only a reply that is newer than this entry.", metavar="CURSOR")] = (
        None
    )


class ReplyResult(Wire, kw_only=True):
    reply: Annotated[str, about("Empty if there is none.")] = ""
    cursor: str | None = None
    at: datetime | None = None


@Verb("reply", "anyone", Group.DRIVING, changes=False, runs="at its transcript", prints="{reply}")
async def reply(call: Call, params: ReplyParams) -> ReplyResult:
    """Print an agent's latest reply, whole."""
    session, found = await _target(call, params.session)
    if found is None:
        # A program with no transcript still has last words.
        return ReplyResult(reply=readable(session.state.facts.last_words) if session else "")
    entry = await call.parts.history.query(paging.last_reply, found, params.after)
    return ReplyResult(reply=entry.text, cursor=entry.cursor, at=entry.at) if entry else ReplyResult()


class WorkResult(Wire, kw_only=True):
    """`log` pages through the timeline, and with `path` through a file's diffs."""

    conversation_id: str | None = None
    work: Work = field(default_factory=Work)
    since: Since = field(default_factory=Since)
    checklist: list[Task] = []
    files: Annotated[list[ChangedFile], about("The latest 1,000, newest first.")] = []
    made: Annotated[list[Made], about("The latest 200, newest first.")] = []
    attachments: Annotated[list[Attachment], about("Those of the latest 200 prompts that had any.")] = []
    skipped: Annotated[list[str], about("What of the transcript could not be read.")] = []


@Verb("work", "anyone", Group.CONVERSATIONS, changes=False, for_views=True, runs="at its transcript")
async def work(call: Call, params: OnConversation) -> WorkResult:
    """Say what came of a conversation: files changed, the last test, what it made, tokens and cost.

    Files are those of its edit tools. For what shell commands changed, use `diff`. The last test is the
    latest command of a known test runner, judged by its exit code. It is `unknown` if that code is another
    command's, as after `| tail`.
    """
    session, found = await _target(call, params.session)
    if found is None:
        return WorkResult()
    return await call.parts.history.query(_in_full, found, session.record.work.looks if session else [])


def _in_full(database: Connection, found: Indexed, looks: list[datetime]) -> WorkResult:
    return WorkResult(
        conversation_id=found.conversation.id,
        work=structs.replace(summary.work(database, found), looks=looks),
        since=summary.since(database, found, looks),
        checklist=[structs.replace(task, text=one_line(task.text, 200)) for task in found.notes.checklist],
        files=summary.files(database, found),
        made=summary.made(database, found),
        attachments=summary.attachments(database, found),
        skipped=summary.skipped(database, found),
    )
