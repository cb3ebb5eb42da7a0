from typing import Annotated

from callboard.core.checks import require_session_name
from callboard.errors import Refusal
from callboard.verbs._registry import Call, OneSession, OnSession, about, verb


class RenameParams(OnSession, kw_only=True):
    name: Annotated[str | None, about("Unique among running sessions.", positional=True)] = None
    clear: Annotated[bool, about("Remove its name, so that it goes by its own title.")] = False


@verb("rename", "owner")
async def rename(call: Call, params: RenameParams) -> OneSession:
    """Give a session a name, which is then its title and a way to call it."""
    board, session, name = call.board, call.session(params.session), params.name
    if (name is None) != params.clear:
        raise Refusal("bad_params", "Give either a name or --clear.")
    require_session_name(name)
    if name is not None:
        others = [each for each in (*board.live(), *board.launching.values()) if each.id != session.id]
        if any(other.record.name == name for other in others):
            raise Refusal("name_taken", f"A running session is already named {name!r}. Choose another name.")
        if name != session.id and name in board.sessions:
            raise Refusal("name_taken", f"{name!r} is another session's id. Choose another name.")
    session.record.name, session.record.inherited_title = name, ""
    session.changed()
    session.publish()
    return OneSession(session=board.row(session))
