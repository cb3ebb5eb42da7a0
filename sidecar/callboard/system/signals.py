"""Signals, for a loop that waits on sockets."""

import contextlib
import signal
import socket
from collections.abc import Iterator


@contextlib.contextmanager
def as_bytes(*numbers: int) -> Iterator[socket.socket]:
    """Each of these signals arrives on the socket as one byte, its number, and does nothing else."""
    receiver, sender = socket.socketpair()
    with receiver, sender:
        sender.setblocking(False)
        signal.set_wakeup_fd(sender.fileno(), warn_on_full_buffer=False)
        for number in numbers:
            signal.signal(number, lambda *_: None)
        try:
            yield receiver
        finally:
            signal.set_wakeup_fd(-1)
