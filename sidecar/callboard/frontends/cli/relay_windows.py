"""`attach` on Windows, which can't wait for a console and a pipe at once: a thread passes the keys."""

import codecs
import contextlib
import ctypes
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from ctypes.wintypes import BOOL, DWORD, WORD

# ruff: noqa: E402
assert sys.platform == "win32"

from callboard.frontends.cli.viewer import Ending, Viewer
from callboard.rpc.connection import Connection, Lost
from callboard.system import streams, win32

# Of a console's input: changes of size, and keys as escape sequences. No lines, no echo, no Ctrl-C.
_RAW_INPUT = 0x8 | 0x200
_NEWLINE_ONLY_MOVES_DOWN = 0x8
_KEY, _RESIZE = 1, 4


class _Event(ctypes.Structure):
    """An INPUT_RECORD, with the fields that a key has."""

    _fields_ = (
        ("kind", WORD),
        ("is_down", BOOL),
        ("repeats", WORD),
        ("key", WORD),
        ("scan_code", WORD),
        ("unit", WORD),
        ("modifiers", DWORD),
    )


class Relay:
    def __init__(self, viewer: Viewer) -> None:
        self._viewer = viewer
        self._connection: Connection | None = None
        self._is_connected = threading.Event()
        self._is_detached = False
        threading.Thread(target=self._pass_input, daemon=True).start()

    def run(self, connection: Connection) -> Ending:
        """Raises Lost."""
        self._connection = connection
        self._is_connected.set()
        try:
            while not (ending := self._viewer.draw(connection.unread)):
                if self._is_detached:
                    raise Lost
                connection.read()
        except Lost:
            self._is_connected.clear()
            if not self._is_detached:
                raise
            return "detached", 0
        return ending

    def _pass_input(self) -> None:
        is_console = streams.console_mode(0) is not None
        with contextlib.suppress(OSError):
            for keys in _console_input() if is_console else iter(streams.read, b""):
                self._is_connected.wait()
                assert self._connection
                with contextlib.suppress(Lost):
                    if keys is None:
                        self._viewer.resize(self._connection)
                    elif self._viewer.type(self._connection, keys):
                        self._is_detached = True
                        self._connection.socket.shutdown(socket.SHUT_RDWR)
                        return


def _console_input() -> Iterator[bytes | None]:
    """Keys, or None for a change of size."""
    events, count = (_Event * 4096)(), DWORD()
    # A character may come as two events, in two reads.
    decoder = codecs.getincrementaldecoder("utf-16-le")("replace")
    while win32.kernel.ReadConsoleInputW(streams.handle_of(0), events, len(events), ctypes.byref(count)):
        read = events[: count.value]
        if any(event.kind == _RESIZE for event in read):
            yield None
        pressed = (event for event in read if event.kind == _KEY and event.is_down and event.unit)
        if text := decoder.decode(b"".join(key.unit.to_bytes(2, "little") * key.repeats for key in pressed)):
            yield text.encode()


@contextlib.contextmanager
def relaying() -> Iterator[Callable[[Connection], Ending]]:
    raw_output = streams.ESCAPE_SEQUENCES | _NEWLINE_ONLY_MOVES_DOWN
    with contextlib.ExitStack() as restoring:
        for fd, kept, raw in ((0, 0, _RAW_INPUT), (1, -1, raw_output)):
            if (before := streams.console_mode(fd)) is not None:
                restoring.callback(streams.set_console_mode, fd, before)
                streams.set_console_mode(fd, before & kept | raw)
        with Viewer() as viewer:
            yield Relay(viewer).run
