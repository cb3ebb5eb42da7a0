from callboard.core.evidence import Seen
from callboard.verbs._registry import Call, OneSession, OnSession, verb


@verb("seen", "person", repeatable=True)
async def seen(call: Call, params: OnSession) -> OneSession:
    """Mark a session's finished turn as seen."""
    session = call.session(params.session)
    session.observe(Seen())
    session.publish()
    return OneSession(session=call.board.row(session))
