from typing import Annotated

from callboard.verbs._registry import Call, Group, OneSession, OnSession, Verb, about


class HideParams(OnSession, kw_only=True):
    off: Annotated[bool, about("Show it again.")] = False


@Verb("hide", "person", Group.WINDOW, repeatable=True)
async def hide(call: Call, params: HideParams) -> OneSession:
    """Take a session's card off the Board. It keeps running, and its card is back whenever it asks."""
    session = call.session(params.session)
    session.record.hidden = not params.off
    session.changed()
    return OneSession(session=call.board.row(session))
