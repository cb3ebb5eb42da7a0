"""Recordings of real programs, as `scripts/record` makes them."""

import lzma
from pathlib import Path

import msgspec

FOLDER = Path(__file__).with_name("recordings")

Event = bytes | tuple[int, int]
"""Output, or a new size as columns and rows. A recording starts with a size."""


def names() -> list[str]:
    return sorted(file.name.removesuffix(".msgpack.xz") for file in FOLDER.glob("*.msgpack.xz"))


def load(name: str) -> list[Event]:
    packed = lzma.decompress((FOLDER / f"{name}.msgpack.xz").read_bytes())
    return msgspec.msgpack.decode(packed, type=list[Event])


def save(name: str, events: list[Event]) -> None:
    (FOLDER / f"{name}.msgpack.xz").write_bytes(lzma.compress(msgspec.msgpack.encode(events)))
