from typing import Annotated

from callboard.sessions import stopping
from callboard.sessions.tasks import to_its_end
from callboard.verbs._registry import Call, Group, OneSession, OnSession, Seconds, Verb, about


class StopParams(OnSession, kw_only=True):
    after: Annotated[Seconds | None, about("Stop it later, unless `keep` is called.", metavar="SECONDS")] = (
        None
    )


@Verb("stop", "owner", Group.SESSIONS)
async def stop(call: Call, params: StopParams) -> OneSession:
    """End a session and all that it started. It stays listed, with its last screen."""
    session = call.session(params.session)
    if params.after and not session.tracker.exited:
        stopping.stop_later(session, params.after)
    else:
        await to_its_end(stopping.stop(session))
    return OneSession(session=call.board.row(session))
