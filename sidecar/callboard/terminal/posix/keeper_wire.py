"""The keeper's protocol: lines of JSON, some with a descriptor.

A keeper outlives upgrades, so this only grows. Both sides skip what they don't know.

    keeper:   hello {protocol, pid}              on every connection
    sidecar:  adopt                              I am the sidecar; restart me if I vanish
    keeper:   held {id, pid, note, exit, child} + fd, for each PTY, and then
    keeper:   listed
    sidecar:  spawn {id, argv, env, cwd, cols, rows, note}
    keeper:   held {...} + fd, or failed {id, error}
    sidecar:  park {id, pid, note} + fd          hold a PTY whose keeper died
    keeper:   exit {id, code}                    repeated in `held` until
    sidecar:  release {id}
    sidecar:  restore                            put back your socket and lock file (from protocol 2)
"""

import errno
import json
import os
import socket
import sys
import time
from collections import deque
from typing import Any

assert sys.platform != "win32"

PROTOCOL = 2
Message = dict[str, Any]


class MessageStream:
    def __init__(self, sock: socket.socket) -> None:
        self.socket = sock
        self._unfinished = b""
        self._descriptors: deque[int | None] = deque()

    def send(self, op: str, fd: int | None = None, **fields: Any) -> None:
        line = json.dumps({"op": op, "fd": fd is not None, **fields}).encode() + b"\n"
        sent = 0 if fd is None else self._send_descriptor(line[:1], fd)
        if sent < len(line):
            self.socket.sendall(line[sent:])

    def _send_descriptor(self, start: bytes, fd: int) -> int:
        while True:
            try:
                return socket.send_fds(self.socket, [start], [fd])
            except OSError as error:
                # With a full buffer, macOS refuses a descriptor where it would wait with anything else.
                if error.errno != errno.EMSGSIZE:
                    raise
                time.sleep(0.002)

    def receive(self) -> list[Message]:
        """Read once. A message's `fd` is its descriptor or None. Raises OSError when the peer is gone."""
        data, descriptors, flags, _ = socket.recv_fds(self.socket, 1 << 16, 64)
        if not data:
            raise ConnectionResetError
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
        self._descriptors += descriptors
        if flags & socket.MSG_CTRUNC:
            # The kernel has dropped one, because we are at the limit on open files.
            self._descriptors.append(None)
        *lines, self._unfinished = (self._unfinished + data).split(b"\n")
        messages = [json.loads(line) for line in lines]
        for message in messages:
            message["fd"] = self._descriptors.popleft() if message.get("fd") else None
        return messages
