from callboard.core.wire import Wire
from callboard.sources.source import RemoteCall
from callboard.verbs._registry import Call, Group, OneSession, OnSession, Verb


async def _remotely(call: Call, remote: RemoteCall) -> Wire:
    return OneSession(session=remote.session) if remote.session else await remote.send()


@Verb("show", "anyone", Group.SESSIONS, repeatable=True, changes=False, remotely=_remotely)
async def show(call: Call, params: OnSession) -> OneSession:
    """Show one session."""
    return OneSession(session=call.board.row(call.session(params.session)))
