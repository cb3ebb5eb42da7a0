"""What the sidecar of another machine calls, when it has this one as a host."""

import asyncio
from typing import Annotated

from msgspec import Meta

from callboard.sources.hosts import artifacts, vitals
from callboard.verbs._registry import Call, Nothing, OnSession, Verb, about


class ReadParams(OnSession, kw_only=True):
    path: Annotated[str, about("As its row lists it.")]
    offset: Annotated[int, Meta(ge=0, le=2**62), about("Where to begin.")] = 0


@Verb("peer/hello", "person", repeatable=True, changes=False)
async def peer_hello(call: Call, params: Nothing) -> vitals.Vitals:
    """Give this machine's clock, load and memory to another sidecar.

    From then on the caller sees and reaches only the sessions that run here, and its `env` is the login's.
    """
    call.client.is_peer = True
    return vitals.measure(call.board)


@Verb("peer/read", "person", repeatable=True, changes=False)
async def peer_read(call: Call, params: ReadParams) -> artifacts.FilePiece:
    """Give a piece of a file that a session's row lists, for `fetch`."""
    path = artifacts.listed(call.board.row(call.session(params.session)), params.path)
    return await asyncio.to_thread(artifacts.read_piece, path, params.offset)
