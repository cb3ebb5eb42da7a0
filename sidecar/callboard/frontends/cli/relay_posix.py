"""`attach` on Linux and macOS: one loop waits for keys, signals and output."""

import contextlib
import os
import select
import signal
import socket
import sys
import termios
import tty
from collections.abc import Callable, Iterator

from callboard.frontends.cli.viewer import Ending, Viewer
from callboard.rpc.connection import Connection
from callboard.system.signals import as_bytes

assert sys.platform != "win32"

ENDING_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)


@contextlib.contextmanager
def relaying() -> Iterator[Callable[[Connection], Ending]]:
    """Yields the function that relays one connection. That raises Lost."""
    with as_bytes(signal.SIGWINCH, *ENDING_SIGNALS) as signals, _raw_terminal(), Viewer() as viewer:
        yield lambda connection: _relay(connection, viewer, signals)


def _relay(connection: Connection, viewer: Viewer, signals: socket.socket) -> Ending:
    watched: list[socket.socket | int] = [connection.socket, signals, 0]
    while not (ending := viewer.draw(connection.unread)):
        ready, _, _ = select.select(watched, [], [])
        if signals in ready:
            for number in signals.recv(64):
                if number != signal.SIGWINCH:
                    return "detached", 128 + number
                viewer.resize(connection)
        if 0 in ready:
            try:
                keys = os.read(0, 1 << 16)
            except OSError:
                return "detached", 0
            if not keys:
                watched.remove(0)
            elif viewer.type(connection, keys):
                return "detached", 0
        if connection.socket in ready:
            connection.read()
    return ending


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
