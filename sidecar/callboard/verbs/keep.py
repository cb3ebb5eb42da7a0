from callboard.errors import Refusal
from callboard.verbs._registry import Call, Group, OneSession, OnSession, Verb


@Verb("keep", "owner", Group.SESSIONS)
async def keep(call: Call, params: OnSession) -> OneSession:
    """Undo a stop that is not due yet."""
    session = call.session(params.session)
    if session.record.stopped or session.tracker.exited:
        raise Refusal("ended", f"It is too late: “{session.title}” has been stopped.")
    session.cancel_stop()
    return OneSession(session=call.board.row(session))
