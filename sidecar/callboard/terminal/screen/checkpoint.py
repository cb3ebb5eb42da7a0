"""A saved screen as bytes. Later versions may add fields, but must keep the envelope and these."""

import zlib

import msgspec

FORMAT = 1  # Of `native` and `settings`. `portable` is plain VT, which every format can read.
_MAGIC = b"callboard screen\n"


class Checkpoint(msgspec.Struct):
    format: int
    engine: str
    engine_version: str
    cols: int
    rows: int
    native: memoryview
    settings: bytes
    portable: bytes | None
    skipping: bytes
    last_drawn: bytes = b""

    def encode(self) -> bytes:
        body = msgspec.msgpack.encode(self)
        return b"".join((_MAGIC, _checksum(body), body))


def decode(data: bytes | memoryview) -> Checkpoint:
    """It copies nothing: a full scrollback is megabytes."""
    if data[: len(_MAGIC)] != _MAGIC:
        raise ValueError("this is not a saved screen")
    rest = memoryview(data)[len(_MAGIC) :]
    if rest[:4] != _checksum(rest[4:]):
        raise ValueError("the saved screen is damaged: its checksum is wrong")
    try:
        return msgspec.msgpack.decode(rest[4:], type=Checkpoint)
    except msgspec.DecodeError as error:
        raise ValueError(f"the saved screen is damaged: {error}") from error


def _checksum(body: bytes | memoryview) -> bytes:
    return zlib.crc32(body).to_bytes(4, "big")
