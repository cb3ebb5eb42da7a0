"""The C types that we hand to Ghostty.

cffi takes over 10 ms to parse a type that is new to it, and a key or an ask would wait for that. As the
arguments of one function type, all of them take a single parse.
"""

from typing import Any

from pyghostty import ffi

_NAMES = (
    "size_t*",
    "uint8_t**",
    "uint16_t*",
    "uint32_t(*)[128]",
    "GhosttyCell*",
    "GhosttyCellWide*",
    "GhosttyGridRef*",
    "GhosttyPointS*",
    "GhosttySelection*",
    "GhosttySnapshotDecoder*",
    "GhosttyStyle*",
    "GhosttyTerminal*",
    "GhosttyTerminalCompressionResult*",
    "GhosttyTerminalModeConfig*",
    "GhosttyTerminalScreen*",
    "GhosttyTerminalSelectionFormatOptions*",
    "GhosttyTerminalWritePtyFn",
    "GhosttyResult(*)(GhosttyTerminal, GhosttyPointS, GhosttyGridRef*)",
)
TYPES: dict[str, Any] = dict(zip(_NAMES, ffi.typeof(f"void(*)({', '.join(_NAMES)})").args, strict=True))


def new(pointer: str, value: object = None) -> Any:
    return ffi.new(TYPES[pointer], value)


def sized(pointer: str, **fields: object) -> Any:
    """A struct that begins with its own size."""
    return new(pointer, {"size": ffi.sizeof(TYPES[pointer].item), **fields})
