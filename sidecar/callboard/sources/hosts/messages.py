"""JSON-RPC with another sidecar, on a stream where a login shell may have its say as well."""

import asyncio
import re

import msgspec
from msgspec import Raw

from callboard.core.text import one_line
from callboard.errors import Refusal
from callboard.system import framing

LONGEST = 64 * 1024 * 1024
_PIECE = 256 * 1024
_NULL = Raw(b"null")


class Garbled(Exception):
    """What follows can't be trusted to begin a message."""


class _Cause(msgspec.Struct):
    code: str = "protocol_error"
    plain: str = ""


class _Error(msgspec.Struct):
    message: str = ""
    data: _Cause | None = None


class Message(msgspec.Struct):
    id: int | str | None = None
    method: str | None = None
    params: Raw = _NULL
    result: Raw = _NULL
    error: _Error | None = None

    def outcome(self, host: str) -> Raw:
        if self.error is None:
            return self.result
        cause = self.error.data or _Cause()
        refusal = Refusal(one_line(cause.code, 40), self.error.message, plain=cause.plain)
        raise refusal.reworded(lambda words: f"On {host}: {one_line(words, 1000)}")


def request(number: int | None, method: str, params: object) -> bytes:
    """Without a number it is a notification."""
    call = {"jsonrpc": "2.0", "method": method, "params": params} | ({"id": number} if number else {})
    return framing.request(msgspec.json.encode(call))


async def read(reader: asyncio.StreamReader) -> Message:
    """One that is JSON but no message comes out empty. Raises IncompleteReadError at the end."""
    length = await _read_header(reader)
    if length > LONGEST:
        raise Garbled(f"a message of {length} bytes, and the limit is 64 MiB")
    try:
        return msgspec.json.decode(await _read_body(reader, length), type=Message)
    except msgspec.ValidationError:
        return Message()
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise Garbled("a torn message") from None


async def _read_body(reader: asyncio.StreamReader, length: int) -> bytearray:
    """Reads in pieces, since to copy megabytes at once would hold up the terminals."""
    body = bytearray()
    while len(body) < length:
        body += await reader.readexactly(min(length - len(body), _PIECE))
    return body


async def _read_header(reader: asyncio.StreamReader) -> int:
    while True:
        try:
            await reader.readuntil(b"Content-Length: ")
            if length := re.fullmatch(rb"(\d{1,18})\r\n", await reader.readuntil(b"\n")):
                while await reader.readuntil(b"\n") != b"\r\n":
                    pass
                return int(length[1])
        except asyncio.LimitOverrunError as noise:
            await reader.readexactly(noise.consumed)
