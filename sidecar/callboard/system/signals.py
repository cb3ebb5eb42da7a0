"""Signals: as bytes for a loop that waits on sockets, and as an alarm that interrupts any code."""

import contextlib
import signal
import socket
import sys
from collections.abc import Callable, Iterator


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


if sys.platform == "win32":
    import ctypes
    from ctypes.wintypes import HANDLE

    from callboard.system import win32

    # Its timers count the time that other programs get too.
    _LENIENCE = 5

    @contextlib.contextmanager
    def alarm(seconds: float, ring: Callable[[], object]) -> Iterator[None]:
        signal.signal(signal.SIGBREAK, lambda *_: ring())
        # A thread of the system's calls this function with the signal's number. It needs no lock.
        call = (ctypes.pythonapi.PyErr_SetInterruptEx, ctypes.c_void_p(signal.SIGBREAK))
        timer, delay = HANDLE(), int(seconds * 1000 * _LENIENCE)
        win32.check(win32.kernel.CreateTimerQueueTimer(ctypes.byref(timer), None, *call, delay, 0, 0))
        try:
            yield
        finally:
            win32.kernel.DeleteTimerQueueTimer(None, timer, HANDLE(-1))

else:

    @contextlib.contextmanager
    def alarm(seconds: float, ring: Callable[[], object]) -> Iterator[None]:
        """`ring` runs in the main thread after so much processor time, perhaps just after the block.

        It interrupts even code that has the interpreter's lock, which no thread can do.
        """
        signal.signal(signal.SIGVTALRM, lambda *_: ring())
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
