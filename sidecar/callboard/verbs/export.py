from datetime import UTC, datetime
from typing import Annotated

from callboard import __version__
from callboard.activity import notes
from callboard.activity.notes import Notes
from callboard.core.activity import Activity
from callboard.core.model import Ask, Session
from callboard.core.wire import Wire
from callboard.verbs._registry import Call, Group, Nothing, Verb, about
from callboard.verbs.timeline import TimelineParams, timeline


class ExportResult(Wire, kw_only=True):
    version: str
    exported_at: datetime
    sessions: list[Session]
    asks: list[Ask]
    notes: Annotated[Notes | None, about("Null for an agent.")]
    events: list[Activity]
    cursor: Annotated[str | None, about("`timeline` has the rest from here. The command fetches it all.")]


@Verb("export", "anyone", Group.SCRIPTS, repeatable=True, changes=False, for_models=False)
async def export(call: Call, params: Nothing) -> ExportResult:
    """Write the whole timeline as JSON, with the sessions, the open asks and the notes."""
    first = await timeline(call, TimelineParams(limit=1000))
    return ExportResult(
        version=__version__,
        exported_at=datetime.now(UTC),
        sessions=call.board.feed.sessions(),
        asks=call.board.feed.asks(),
        notes=notes.read(call.board.store) if call.caller.is_person else None,
        events=first.events,
        cursor=first.cursor,
    )
