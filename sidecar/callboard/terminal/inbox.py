"""What a viewer sends, passed on as it arrives. Through a stream, each key would wait a turn of the loop."""

import asyncio
from collections.abc import Callable
from typing import cast

from callboard.system import framing

# For all connections, since each empties it before it returns.
_BUFFER = memoryview(bytearray(1 << 16))


async def receive_frames(
    reader: asyncio.StreamReader, writer: asyncio.StreamWriter, on_frame: Callable[[bytes, bytes], None]
) -> None:
    """Until the connection ends. Raises ValueError at a frame that is too long."""
    inbox = _Inbox(reader, cast(asyncio.Protocol, writer.transport.get_protocol()), on_frame)
    writer.transport.set_protocol(inbox)
    # The stream still has what came with the request, and is told of the end.
    while early := await reader.read(len(_BUFFER)):
        inbox.take(early)


class _Inbox(asyncio.BufferedProtocol):
    def __init__(
        self, reader: asyncio.StreamReader, stream: asyncio.Protocol, on_frame: Callable[[bytes, bytes], None]
    ) -> None:
        self._reader, self._stream, self._on_frame = reader, stream, on_frame
        self._unread = bytearray()

    def take(self, data: bytes | memoryview) -> None:
        self._unread += data
        for kind, payload in framing.take_frames(self._unread, longest=framing.MAX_MESSAGE):
            self._on_frame(kind, payload)

    def get_buffer(self, sizehint: int) -> memoryview:
        return _BUFFER

    def buffer_updated(self, nbytes: int) -> None:
        try:
            self.take(_BUFFER[:nbytes])
        except ValueError as error:
            self._reader.set_exception(error)

    def eof_received(self) -> bool | None:
        return self._stream.eof_received()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stream.connection_lost(exc)

    def pause_writing(self) -> None:
        self._stream.pause_writing()

    def resume_writing(self) -> None:
        self._stream.resume_writing()
