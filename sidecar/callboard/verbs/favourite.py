from typing import Annotated

from callboard.verbs._registry import Call, Group, OneSession, OnSession, Verb, about


class FavouriteParams(OnSession, kw_only=True):
    off: Annotated[bool, about("Make it an ordinary session again.")] = False


@Verb("favourite", "person", Group.WINDOW, repeatable=True)
async def favourite(call: Call, params: FavouriteParams) -> OneSession:
    """Star a session, which puts it first in its group on the Board."""
    session = call.session(params.session)
    session.record.favourite = not params.off
    session.changed()
    return OneSession(session=call.board.row(session))
