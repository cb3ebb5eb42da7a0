from callboard.core.evidence import Seen
from callboard.verbs._registry import Call, Group, OneSession, OnSession, Verb


@Verb("seen", "person", Group.ASKS, repeatable=True)
async def seen(call: Call, params: OnSession) -> OneSession:
    """Mark a session's finished turn as seen."""
    session = call.session(params.session)
    session.observe(Seen())
    session.publish()
    return OneSession(session=call.board.row(session))
