from datetime import datetime
from typing import Annotated

from callboard.core.text import readable
from callboard.core.wire import Wire
from callboard.history import paging
from callboard.verbs._conversations import OnConversation, target
from callboard.verbs._registry import Call, Group, Verb, about


class ReplyParams(OnConversation, kw_only=True):
    after: Annotated[str | None, about("Only a reply that is newer than this entry.", metavar="CURSOR")] = (
        None
    )


class ReplyResult(Wire, kw_only=True):
    reply: Annotated[str, about("Empty if there is none.")] = ""
    cursor: str | None = None
    at: datetime | None = None


@Verb("reply", "anyone", Group.DRIVING, repeatable=True, changes=False, runs="at its transcript")
async def reply(call: Call, params: ReplyParams) -> ReplyResult:
    """Print an agent's latest reply, whole."""
    session, found = await target(call, params.session)
    if found is None:
        # A program with no transcript still has last words.
        return ReplyResult(reply=readable(session.tracker.facts.last_words) if session else "")
    entry = await call.parts.history.query(paging.last_reply, found, params.after)
    return ReplyResult(reply=entry.text, cursor=entry.cursor, at=entry.at) if entry else ReplyResult()
