from typing import Annotated

from callboard.core.model import Session
from callboard.core.wire import Wire
from callboard.sources import routing
from callboard.verbs._registry import Call, Group, Params, Verb, about


class LsParams(Params, kw_only=True):
    all: Annotated[bool, about("List ended sessions too.")] = False


class LsResult(Wire, kw_only=True):
    sessions: list[Session]


@Verb("ls", "anyone", Group.SESSIONS, repeatable=True, changes=False)
async def ls(call: Call, params: LsParams) -> LsResult:
    """List the sessions, those that need you first."""
    await routing.ready(call.parts)
    return LsResult(
        sessions=[row for row in call.board.feed.sessions() if params.all or row.state != "ended"]
    )
