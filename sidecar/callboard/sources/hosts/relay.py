"""A viewer of a host's terminal. It stays attached through a lost link, and is redrawn when that is back."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from typing import Any

import msgspec

from callboard.errors import Refusal
from callboard.sources.hosts import messages
from callboard.sources.hosts.peer import Peer
from callboard.sources.hosts.remote import Remote
from callboard.sources.hosts.ssh import STDIO
from callboard.system import framing, serving

# In seconds.
ATTACH_TIMEOUT = 30
RETRY = 1
# At the foot of the screen, in reverse.
NOTICE = "\x18\x1b7\x1b[999H\x1b[0;7m\x1b[2K The link to {} is lost. Keys are not sent. \x1b[m\x1b8"
_BROKEN = (OSError, asyncio.IncompleteReadError, messages.Garbled)


@dataclass(frozen=True, slots=True)
class _Connection:
    """A connection of its own to the host's sidecar, so that a flood never delays the feed."""

    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    close: Callable[[], None]


class Relay:
    def __init__(self, remote: Remote, params: dict[str, Any]) -> None:
        self._remote, self._params = remote, params
        self._connection: _Connection | None = None
        self._peer: Peer | None = None

    async def attach(self) -> None:
        peer = self._peer = self._remote.live_peer()
        ssh = self._remote.ssh
        try:
            async with asyncio.timeout(ATTACH_TIMEOUT):
                peer.forward = peer.forward or asyncio.create_task(ssh.forward(peer.vitals.socket))
                if path := await asyncio.shield(peer.forward):
                    with contextlib.suppress(*_BROKEN):
                        reader, writer = await serving.connect(path)
                        return await self._attach_on(_Connection(reader, writer, writer.close))
                    peer.forward = asyncio.create_task(asyncio.sleep(0, result=None))
                    self._remote.live_peer()
                child = await ssh.run(STDIO)
                return await self._attach_on(_Connection(child.reader, child.writer, child.end))
        except _BROKEN:
            raise Refusal("host_lost", f"The link to {peer.host} failed while attaching.") from None

    async def _attach_on(self, connection: _Connection) -> None:
        try:
            connection.writer.write(messages.request(1, "attach", self._params))
            while (reply := await messages.read(connection.reader)).id != 1:
                pass
            reply.outcome(self._remote.name)
        except BaseException:
            connection.close()
            raise
        self._connection = connection

    def detach(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        ways = [asyncio.create_task(self._pass_input(reader)), asyncio.create_task(self._show(writer))]
        try:
            await asyncio.wait(ways, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for way in ways:
                way.cancel()
            self.detach()

    async def _pass_input(self, viewer: asyncio.StreamReader) -> None:
        """Keys are never buffered for later: by then they could land on a dialog."""
        async for kind, payload in _frames(viewer):
            self._note(kind, payload)
            if connection := self._connection:
                with contextlib.suppress(OSError):
                    connection.writer.write(framing.frame(kind, payload))
                    await connection.writer.drain()

    def _note(self, kind: bytes, payload: bytes) -> None:
        """Notes the size and theme, which the next attach must give again."""
        with contextlib.suppress(msgspec.DecodeError, UnicodeError, LookupError):
            if kind == framing.RESIZE:
                size = msgspec.json.decode(payload, type=dict[str, int])
                self._params |= {"cols": size["cols"], "rows": size["rows"]}
            elif kind == framing.THEME:
                self._params["theme"] = msgspec.json.decode(payload)

    async def _show(self, viewer: asyncio.StreamWriter) -> None:
        with contextlib.suppress(OSError, Refusal):
            while not await self._pass_output(viewer):
                self.detach()
                viewer.write(framing.frame(framing.OUTPUT, NOTICE.format(self._remote.name).encode()))
                await self._attach_again()

    async def _pass_output(self, viewer: asyncio.StreamWriter) -> bool:
        """Runs until the connection closes. Returns whether the program had ended."""
        assert self._connection
        has_ended = False
        async for kind, payload in _frames(self._connection.reader):
            has_ended = has_ended or kind == framing.ENDED
            viewer.write(framing.frame(kind, payload))
            await viewer.drain()
        return has_ended

    async def _attach_again(self) -> None:
        self._params |= {"claim": False, "fit": True}
        # Only the connection may have failed, and not the link.
        await self._remote.until_back(self._peer, RETRY)
        while not self._connection:
            await self._remote.until_back(None, None)
            try:
                await self.attach()
            except Refusal as refusal:
                if refusal.code != "host_lost" or self._remote.is_closed:
                    raise
                await self._remote.until_back(self._peer, RETRY)


async def _frames(reader: asyncio.StreamReader) -> AsyncIterator[tuple[bytes, bytes]]:
    """Until the connection closes or fails, or one is too long to be true."""
    unread = bytearray()
    with contextlib.suppress(OSError, ValueError):
        while data := await reader.read(1 << 18):
            unread += data
            for frame in framing.take_frames(unread, longest=messages.LONGEST):
                yield frame
