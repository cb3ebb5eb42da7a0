"""The keeper's protocol on Windows: lines of JSON on a named pipe.

A keeper outlives upgrades, so this only grows. Both sides skip what they don't know. It is the protocol
of `posix/keeper_wire.py`, with no descriptors and no `park`, and with these besides:

    keeper:   held {..., offset}                 where the output that follows will start, in bytes
    sidecar:  spawn {..., console}               `conpty` or `winpty`
    keeper:   output {id, text}                  kept, and sent again to the next sidecar, until
    sidecar:  taken {id, offset}                 all before this is in the journal
    sidecar:  input {id, text}
    keeper:   written {id, count}                so many characters of input have been passed on
    sidecar:  resize {id, cols, rows}

`exit` follows the last output, and is repeated for each sidecar.
"""

import json
import sys
from typing import Any

# ruff: noqa: E402
assert sys.platform == "win32"

from callboard.system.pipes import BUFFER_BYTES, Pipe

PROTOCOL = 1
Message = dict[str, Any]


class MessageStream:
    def __init__(self, pipe: Pipe) -> None:
        self._pipe = pipe
        self._unfinished = b""

    def send(self, op: str, **fields: Any) -> None:
        self._pipe.sendall(json.dumps({"op": op, **fields}).encode() + b"\n")

    def receive(self) -> list[Message]:
        """Read once. Raises OSError when the peer is gone."""
        if not (data := self._pipe.recv(BUFFER_BYTES)):
            raise ConnectionResetError
        *lines, self._unfinished = (self._unfinished + data).split(b"\n")
        return [json.loads(line) for line in lines]

    def close(self) -> None:
        self._pipe.close()
