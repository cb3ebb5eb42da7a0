"""Which source a call is for. A verb names its target in a parameter, and needs to know no more of this.

session, conversation   a row of any scope, or else whatever follows a known `HOST:`
key                     an ask of any scope
host                    a name in the hosts list
project                 whatever follows a known `HOST:`
"""

import asyncio
import contextlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from callboard.core.feed import LOCAL
from callboard.core.model import Ask, Session
from callboard.errors import Refusal, unknown_session
from callboard.sessions.board import Board
from callboard.sessions.part import Part
from callboard.sources.source import Source

Handler = TypeVar("Handler", bound=Callable[..., Any])
UNROUTED: set[Callable[..., Any]] = set()


def unrouted(handler: Handler) -> Handler:
    """For a verb that runs here wherever its target is. It finds the target with `find_row`."""
    UNROUTED.add(handler)
    return handler


@dataclass(frozen=True, slots=True)
class Route:
    source: Source
    host: str
    session: Session | None = None
    ask: Ask | None = None


def sources_among(parts: Iterable[Part]) -> list[Source]:
    return [part for part in parts if isinstance(part, Source)]


async def ready(parts: Iterable[Part]) -> None:
    for source in sources_among(parts):
        await source.ready()


async def route(board: Board, parts: Iterable[Part], params: object) -> Route | None:
    """None if the call is for this sidecar."""
    sources = sources_among(parts)
    with contextlib.suppress(_Unknown):
        return _to_row(board, sources, params) or await _to_host(board, parts, params)
    await ready(parts)
    with contextlib.suppress(_Unknown):
        return _to_row(board, sources, params)
    # What is no row may be a conversation there.
    return _by_prefix(board, sources, _reference(params)) or await _to_host(board, parts, params)


async def await_row(board: Board, parts: Iterable[Part], params: object) -> None:
    """For an unrouted verb, whose row may be of a source that nobody follows just now."""
    try:
        _to_row(board, sources_among(parts), params)
    except _Unknown:
        await ready(parts)
    except Refusal:
        pass


async def find_host(parts: Iterable[Part], name: str) -> Source:
    """A source may know its machines only once it has been asked to measure them."""
    sources = sources_among(parts)
    if not _source_of_host(sources, name):
        await asyncio.gather(*(source.measure_hosts() for source in sources))
    if source := _source_of_host(sources, name):
        return source
    raise Refusal("unknown_host", f"There is no host {name!r}.", hint="See `callboard hosts ls`.")


class _Unknown(Exception):
    """No scope has the target, so far."""


def _to_row(board: Board, sources: list[Source], params: object) -> Route | None:
    if key := _text(params, "key"):
        return _to_ask(board, sources, key)
    if reference := _reference(params):
        return _to_session(board, sources, reference)
    return None


async def _to_host(board: Board, parts: Iterable[Part], params: object) -> Route | None:
    if not (host := _text(params, "host")):
        return _by_prefix(board, sources_among(parts), _text(params, "project"))
    return None if host in (LOCAL, board.host) else Route(await find_host(parts, host), host)


def _by_prefix(board: Board, sources: list[Source], reference: str) -> Route | None:
    host, _, rest = reference.partition(":")
    source = _source_of_host(sources, host) if rest and host != board.host else None
    return Route(source, host) if source else None


def _source_of_host(sources: list[Source], name: str) -> Source | None:
    return next((source for source in sources if any(host.name == name for host in source.hosts())), None)


def _reference(params: object) -> str:
    return _text(params, "session") or _text(params, "conversation")


def _text(params: object, name: str) -> str:
    return value if isinstance(value := getattr(params, name, None), str) else ""


def find_row(board: Board, reference: str) -> Session:
    """In any scope, by id, name or the start of an id. On another machine, `HOST:` comes first."""
    feed = board.feed
    if row := feed.row(reference) or feed.local.sessions.get(reference.removeprefix(f"{board.host}:")):
        return row
    named, begun = [], []
    for scope in feed.scopes.values():
        for row in scope.sessions.values():
            rest = reference.removeprefix(f"{row.host}:")
            is_here = row.host == board.host
            if not rest or (rest == reference and not is_here):
                continue
            if row.name == rest or (is_here and row.name == reference):
                named.append(row)
            elif row.id.removeprefix(f"{row.host}:").startswith(rest):
                begun.append(row)
    # A name here may look like `HOST:NAME`, and an ended session of that name is still a doubt.
    one_machine = len({row.host for row in named}) == 1
    found = [row for row in named if row.state != "ended" and one_machine] or named or begun
    if not found:
        raise unknown_session(f"There is no session {reference!r}.")
    if len(found) > 1:
        ids = ", ".join(row.id for row in found[:5])
        raise Refusal("ambiguous_session", f"{reference!r} fits several sessions ({ids}). Give a whole id.")
    return found[0]


def _to_session(board: Board, sources: list[Source], reference: str) -> Route | None:
    if reference == "self" or reference in board.sessions or reference in board.launching:
        return None
    try:
        row = find_row(board, reference)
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
