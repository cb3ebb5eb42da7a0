"""What one sidecar asks of another."""

import asyncio
from typing import Annotated

from msgspec import Meta

from callboard.calls.params import Nothing, OnSession, about
from callboard.calls.verb import Call, Group, Verb
from callboard.core.wire import Wire
from callboard.sources.hosts import artifacts, vitals
from callboard.sources.source import Operation


class ReadParams(OnSession, kw_only=True):
    path: Annotated[str, about("As its row lists it.")]
    offset: Annotated[int, Meta(ge=0, le=2**62), about("Where to begin.")] = 0


@Verb("peer/hello", "person", changes=False)
async def peer_hello(call: Call, params: Nothing) -> vitals.Vitals:
    """Give this machine's clock, load and memory to another sidecar.

    From then on the caller sees and reaches only the sessions that run here, and its `env` is the login's.
    """
    call.client.is_peer = True
    return vitals.measure(call.board)


@Verb("peer/read", "person", changes=False)
async def peer_read(call: Call, params: ReadParams) -> artifacts.FilePiece:
    """Give a piece of a file that a session's row lists, for `fetch`."""
    path = artifacts.listed(call.board.row(call.session(params.session)), params.path)
    return await asyncio.to_thread(artifacts.read_piece, path, params.offset)


class FetchParams(OnSession, kw_only=True):
    path: Annotated[str, about("As `work.made` or `work.attachments` of its row has it.", positional=True)]


class Fetched(Wire, kw_only=True):
    path: Annotated[str, about("On this machine.")]


@Verb("fetch", "person", Group.SETUP, repeatable=True, operation=Operation.FETCH, prints="{path}")
async def fetch(call: Call, params: FetchParams) -> Fetched:
    """Copy here a file that a session on a host made or was given, and print where it is.

    For a session of this machine, it prints the file's own path.
    """
    return Fetched(path=str(artifacts.listed(call.board.row(call.session(params.session)), params.path)))
