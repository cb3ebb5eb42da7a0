from typing import Annotated

from callboard.core.checks import require_line
from callboard.core.text import readable
from callboard.verbs._registry import Call, Group, OneSession, OnSession, Verb, about


class ContextParams(OnSession, kw_only=True):
    text: Annotated[str, about("An empty one removes it.", positional=True, stdin=True)]


@Verb("context", "owner", Group.SESSIONS)
async def context(call: Call, params: ContextParams) -> OneSession:
    """Say in one line what a session is for. Its card shows it."""
    session, text = call.session(params.session), params.text
    require_line("A context note", text)
    session.record.context = readable(text.strip())
    session.changed()
    session.publish()
    return OneSession(session=call.board.row(session))
