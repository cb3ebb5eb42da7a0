"""Which source a call is for, going by the roles of its parameters.

a session    a row of any scope, or else whatever follows a known `HOST:`
an ask key   an ask of any scope
a host       a name in the hosts list
a project    whatever follows a known `HOST:`
"""

import asyncio
import contextlib

from callboard.core.feed import LOCAL
from callboard.core.param_roles import ParamRole, value_in
from callboard.core.wire import Wire
from callboard.errors import Refusal
from callboard.sessions.board import Board
from callboard.sources.source import Route, Source


async def ready(sources: list[Source]) -> None:
    for source in sources:
        await source.ready()


async def route(board: Board, sources: list[Source], params: Wire) -> Route | None:
    """None if the call is for this sidecar."""
    with contextlib.suppress(_Unknown):
        return _to_row(board, sources, params) or await _to_host(board, sources, params)
    await ready(sources)
    with contextlib.suppress(_Unknown):
        return _to_row(board, sources, params)
    # What is no row may be a conversation there.
    return _by_prefix(board, sources, value_in(params, ParamRole.SESSION)) or await _to_host(
        board, sources, params
    )


async def await_row(board: Board, sources: list[Source], params: Wire) -> None:
    """For a verb that runs here, whose row may be of a source that nobody follows just now."""
    try:
        _to_row(board, sources, params)
    except _Unknown:
        await ready(sources)
    except Refusal:
        pass


async def find_host(sources: list[Source], name: str) -> Source:
    """A source may know its machines only once it has been asked to measure them."""
    if not _source_of_host(sources, name):
        await asyncio.gather(*(source.measure_hosts() for source in sources))
    if source := _source_of_host(sources, name):
        return source
    raise Refusal("unknown_host", f"There is no host {name!r}.", hint="See `callboard hosts ls`.")


class _Unknown(Exception):
    """No scope has the target, so far."""


def _to_row(board: Board, sources: list[Source], params: Wire) -> Route | None:
    if key := value_in(params, ParamRole.ASK_KEY):
        return _to_ask(board, sources, key)
    if reference := value_in(params, ParamRole.SESSION):
        return _to_session(board, sources, reference)
    return None


async def _to_host(board: Board, sources: list[Source], params: Wire) -> Route | None:
    if not (host := value_in(params, ParamRole.HOST)):
        return _by_prefix(board, sources, value_in(params, ParamRole.PROJECT))
    return None if host in (LOCAL, board.host) else Route(await find_host(sources, host), host)


def _by_prefix(board: Board, sources: list[Source], reference: str | None) -> Route | None:
    host, _, rest = (reference or "").partition(":")
    source = _source_of_host(sources, host) if rest and host != board.host else None
    return Route(source, host) if source else None


def _source_of_host(sources: list[Source], name: str) -> Source | None:
    return next((source for source in sources if any(host.name == name for host in source.hosts())), None)


def _to_session(board: Board, sources: list[Source], reference: str) -> Route | None:
    if reference == "self" or reference in board.sessions or reference in board.sessions.launching:
        return None
    try:
        row = board.feed.find(reference)
    except Refusal as refusal:
        raise _Unknown if refusal.code == "unknown_session" else refusal from None
    return None if row.scope == LOCAL else Route(_owner(sources, row.scope), row.host, row)


def _to_ask(board: Board, sources: list[Source], key: str) -> Route | None:
    if key.partition("-")[0] in board.sessions:
        return None
    if (row := board.feed.asker(key)) is None:
        raise _Unknown
    return Route(_owner(sources, row.scope), row.host, row, board.feed.scopes[row.scope].asks[row.id][key])


def _owner(sources: list[Source], scope: str) -> Source:
    for source in sources:
        if source.owns(scope):
            return source
    raise Refusal("not_supported", f"Nothing can be done from here to the sessions of {scope}.")
