"""What an editor window tells the sidecar."""

import time
from typing import Annotated

from callboard.calls.params import Done, Params, about
from callboard.calls.verb import Call, Client, Verb, notification
from callboard.calls.windows import Scheme
from callboard.core.param_roles import ParamRole
from callboard.core.text import one_line
from callboard.core.wire import Wire
from callboard.sessions.board import Board
from callboard.sessions.windows import OpenTab, Tab, Window
from callboard.verbs.cards import muted_until

notification("window/open")(OpenTab)


class WindowParams(Params, kw_only=True):
    focused: bool
    watching: Annotated[str | None, about("The id of the session whose tab is in front.")] = None
    reading: Annotated[
        str | None, about("The id of one whose details are in sight. It gets no notice of it.")
    ] = None
    id: Annotated[str | None, about("Unique to it. A window that gives one must obey `window/open`.")] = None
    name: Annotated[str, about("What the person would call it."), ParamRole.RECORDED] = ""
    scheme: Annotated[Scheme | None, about("What its links begin with.")] = None
    folders: Annotated[list[str], about("Its workspace's folders.")] = []
    trusted: Annotated[bool, about("The person trusts them, so they count as its projects.")] = True
    tabs: Annotated[list[Tab], about("In their order.")] = []


class OtherWindow(Wire, kw_only=True):
    name: str
    sessions: Annotated[list[str], about("The ids of those that it has a tab on.")]


@notification("window/others")
class OtherWindows(Wire, kw_only=True):
    """What the other windows show now."""

    windows: list[OtherWindow]


@Verb("window/update", "person", quiet=True)
async def window_update(call: Call, params: WindowParams) -> Done:
    """Say where the person is. The window last used gets `notice/show`, and a watched turn counts as seen."""
    board, client = call.board, call.client
    window = board.windows.by_client.get(client) or Window(notify=client.notify)
    before = (window.id, window.name, _sessions(window))
    if params.focused or window.focused:
        window.used_at = time.monotonic()
    window.focused, window.watching, window.reading = params.focused, params.watching, params.reading
    window.id, window.name = params.id and one_line(params.id, 80), one_line(params.name, 80)
    if (window.folders, window.is_trusted) != (params.folders, params.trusted):
        call.parts.trackers.tell()
    window.folders, window.is_trusted, window.tabs = params.folders, params.trusted, params.tabs
    if params.scheme and params.scheme != window.scheme:
        window.scheme = params.scheme
        board.store.prefer("link_scheme", params.scheme.encode())
    if client not in board.windows.by_client:
        board.windows.by_client[client] = window
        client.on_close(lambda: _forget(board, client))
        if board.notices.muted_until > time.time():
            window.notify("mute/changed", muted_until(board.notices.muted_until))
    if before != (window.id, window.name, _sessions(window)):
        _tell_windows(board)
    _republish(board, (before[2] ^ _sessions(window)) | ({params.watching} if params.watching else set()))
    return Done()


def _sessions(window: Window) -> set[str]:
    return {tab.session for tab in window.tabs}


def _forget(board: Board, client: Client) -> None:
    window = board.windows.by_client.pop(client)
    for ticket in window.opening:
        window.settle(ticket, "It has closed.")
    _tell_windows(board)
    _republish(board, _sessions(window))


def _tell_windows(board: Board) -> None:
    """Before the rows change, so that a window can name the place when they do."""
    shown = {
        each: OtherWindow(name=each.name, sessions=sorted(_sessions(each)))
        for each in board.windows.with_tabs()
    }
    for window in shown:
        others = [other for each, other in shown.items() if each is not window]
        window.notify("window/others", OtherWindows(windows=others))


def _republish(board: Board, ids: set[str]) -> None:
    for session_id in ids & board.sessions.keys():
        board.sessions[session_id].publish()
    board.windows.on_change.tell(ids)


class OpenedParams(Params, kw_only=True):
    ticket: int
    error: Annotated[str | None, about("Why there is no tab.")] = None


@Verb("window/opened", "person", quiet=True)
async def window_opened(call: Call, params: OpenedParams) -> Done:
    """Say how a `window/open` went."""
    if window := call.board.windows.by_client.get(call.client):
        window.settle(params.ticket, params.error and one_line(params.error, 300))
    return Done()
