"""`attach` on Linux and macOS: one loop waits for keys, signals and output."""

import contextlib
import os
import select
import signal
import socket
import sys
import termios
import tty
from collections.abc import Iterator

from callboard.frontends.cli.viewer import Ending, Viewer
from callboard.rpc.connection import Connection
from callboard.system.signals import as_bytes

assert sys.platform != "win32"

ENDING_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)


class Relay:
    def __init__(self, viewer: Viewer, signals: socket.socket) -> None:
        self._viewer, self._signals = viewer, signals
        self._has_input = True

    def run(self, connection: Connection) -> Ending:
        """Raises Lost."""
        while True:
            if ending := self._viewer.draw(connection.unread):
                return ending
            sources: list[socket.socket | int] = [connection.socket, self._signals, *[0] * self._has_input]
            ready, _, _ = select.select(sources, [], [])
            if self._signals in ready:
                for number in self._signals.recv(64):
                    if number != signal.SIGWINCH:
                        return "detached", 128 + number
                    self._viewer.resize(connection)
            if 0 in ready and self._type(connection):
                return "detached", 0
            if connection.socket in ready:
                connection.read()

    def _type(self, connection: Connection) -> bool:
        """Returns whether to detach."""
        try:
            keys = os.read(0, 1 << 16)
        except OSError:
            return True
        self._has_input = bool(keys)
        return self._viewer.type(connection, keys)


@contextlib.contextmanager
def relaying() -> Iterator[Relay]:
    with as_bytes(signal.SIGWINCH, *ENDING_SIGNALS) as signals, _raw_terminal(), Viewer() as viewer:
        yield Relay(viewer, signals)


@contextlib.contextmanager
def _raw_terminal() -> Iterator[None]:
    before = termios.tcgetattr(0) if os.isatty(0) else None
    try:
        if before:
            tty.setraw(0, termios.TCSANOW)
        yield
    finally:
        with contextlib.suppress(OSError, termios.error):
            if before:
                termios.tcsetattr(0, termios.TCSADRAIN, before)
