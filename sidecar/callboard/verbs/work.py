from datetime import datetime
from sqlite3 import Connection
from typing import Annotated

from msgspec import field, structs

from callboard.core.model import Task
from callboard.core.text import one_line
from callboard.core.wire import Wire
from callboard.core.work import Attachment, ChangedFile, Made, Since, Work
from callboard.history import summing
from callboard.history.finding import Indexed
from callboard.verbs._conversations import OnConversation, target
from callboard.verbs._registry import Call, Group, Verb, about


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


@Verb(
    "work",
    "anyone",
    Group.CONVERSATIONS,
    repeatable=True,
    changes=False,
    for_views=True,
    runs="at its transcript",
)
async def work(call: Call, params: OnConversation) -> WorkResult:
    """Say what came of a conversation: files changed, the last test, what it made, tokens and cost."""
    session, found = await target(call, params.session)
    if found is None:
        return WorkResult()
    return await call.parts.history.query(_in_full, found, session.record.work.looks if session else [])


def _in_full(database: Connection, found: Indexed, looks: list[datetime]) -> WorkResult:
    return WorkResult(
        conversation_id=found.conversation.id,
        work=structs.replace(summing.work(database, found), looks=looks),
        since=summing.since(database, found, looks),
        checklist=[structs.replace(task, text=one_line(task.text, 200)) for task in found.notes.checklist],
        files=summing.files(database, found),
        made=summing.made(database, found),
        attachments=summing.attachments(database, found),
        skipped=summing.skipped(database, found),
    )
