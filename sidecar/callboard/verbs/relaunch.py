from typing import Annotated

from callboard.errors import Refusal
from callboard.sessions import launch
from callboard.sessions.tasks import to_its_end
from callboard.verbs import _starting as starting
from callboard.verbs._registry import Call, Group, OneSession, SessionRef, Verb, about


class RelaunchParams(starting.Launching, kw_only=True):
    session: SessionRef
    force: Annotated[bool, about("Even if that cuts work short.")] = False


@Verb("relaunch", "person", Group.CONVERSATIONS)
async def relaunch(call: Call, params: RelaunchParams) -> OneSession:
    """Restart a session in place, with its id and conversation, to load an update or new settings."""
    starting.take_surroundings(call, params.env, params.theme)
    session = call.session(params.session)
    has_draft = not session.tracker.exited and session.look().draft
    if (session.is_busy or has_draft) and not params.force:
        what = "is at work" if session.is_busy else "has a draft in its input box"
        raise Refusal("busy", f"“{session.title}” {what}, which would be lost.", hint="Wait, or use --force.")
    again = await to_its_end(launch.relaunch(call.board, session, params.env, (params.cols, params.rows)))
    return OneSession(session=call.board.row(again))
