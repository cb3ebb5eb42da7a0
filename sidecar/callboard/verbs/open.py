from typing import Annotated

from callboard.calls.params import OnSession, about
from callboard.calls.verb import Call, Group, Verb
from callboard.calls.windows import SplitOption, WindowOption, choose_window, no_window, target_row
from callboard.core.model import Session
from callboard.core.wire import Wire
from callboard.errors import Refusal
from callboard.sessions import links
from callboard.verbs.link import scheme_for


class OpenParams(OnSession, kw_only=True):
    split: SplitOption = None
    window: WindowOption = None


class Opened(Wire, kw_only=True):
    session: Session
    window: Annotated[str, about("The id of the window that shows it.")]
    window_name: str
    link: Annotated[str, about("Does the same, when it is followed.")]


@Verb(
    "open", "owner", Group.WINDOW, runs="here", prints="{session[title]} is open in the window {windowName}."
)
async def open_session(call: Call, params: OpenParams) -> Opened:
    """Show a session's terminal in the editor.

    It goes to the caller's own window, or else to one that has its tab or its folder open.
    """
    row, windows = target_row(call, params.session), call.board.windows
    if "attach" not in row.actions:
        raise Refusal("no_terminal", f"{row.title!r} was started outside Callboard, so it can have no tab.")
    if not any(windows.with_tabs()):
        link = links.to_target(scheme_for(call), "session", row.id)
        raise no_window(f"Use `callboard attach {row.id}`, or follow {link}")
    window = choose_window(call, params.window, row.cwd, row.id)
    # An agent doesn't get to move the keyboard: the next key might approve something.
    await windows.open_tab(window, row, params.split, focus=call.caller.is_person)
    link = links.to_target(window.scheme or scheme_for(call), "session", row.id)
    return Opened(
        session=call.board.feed.local.sessions.get(row.id, row),
        window=str(window.id),
        window_name=window.name,
        link=link,
    )
