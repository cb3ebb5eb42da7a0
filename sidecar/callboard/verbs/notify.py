from typing import Annotated

from callboard.core.checks import require_line
from callboard.core.params import ParamRole
from callboard.core.text import readable
from callboard.verbs._registry import SESSION_HELP, Call, Group, OneSession, Params, Verb, about
from callboard.verbs._windows import no_window


class NotifyParams(Params, kw_only=True):
    text: Annotated[str, about("One line. An empty one clears it.", positional=True, stdin=True)]
    session: Annotated[str, about(SESSION_HELP), ParamRole.SESSION] = "self"


@Verb("notify", "owner", Group.WINDOW, repeatable=True)
async def notify(call: Call, params: NotifyParams) -> OneSession:
    """Put a status line on a session's card. It alerts nobody, and changes no state."""
    session, line = call.session(params.session), params.text.strip()
    require_line("A status line", line)
    # Another machine's sidecar shows the card in windows of its own.
    if line and not (call.board.windows.by_client or call.client.is_peer):
        raise no_window("To say what a session is for, use `callboard context`.")
    session.record.status_line = readable(line)
    session.changed()
    return OneSession(session=call.board.row(session))
