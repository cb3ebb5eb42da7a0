"""Named pipes, which stand in for Unix sockets on Windows.

All users share their names, so a listener picks one that nobody can guess, and writes it into a file where
the socket would be. The name holds the listener's pid, for clients that can't ask who owns a pipe.
"""

import os
import socket
import sys
from pathlib import Path

# ruff: noqa: E402
assert sys.platform == "win32"

import _winapi
from ctypes import byref
from ctypes.wintypes import HANDLE, ULONG

from callboard.system import files, win32

BUFFER_BYTES = 256 << 10
# In milliseconds. A sidecar that is starting has one instance, and accepts nobody yet.
BUSY_TIMEOUT = 60_000

_REJECT_REMOTE_CLIENTS = 8
# The other end may learn who we are, but not act as us.
_IDENTIFY_ONLY = 0x00110000


class Pipe:
    """One end of a connection, with as much of a socket as we use. One thread may read while others write."""

    def __init__(self, handle: int) -> None:
        self.handle = handle
        self._timeout = _winapi.INFINITE
        self._is_open = True

    def settimeout(self, seconds: float | None) -> None:
        self._timeout = _winapi.INFINITE if seconds is None else int(seconds * 1000)

    def recv(self, most: int) -> bytes:
        try:
            reading, _ = _winapi.ReadFile(self.handle, most, overlapped=True)
            self._finish(reading)
        except TimeoutError:
            raise
        except OSError:
            return b""
        return reading.getbuffer() or b""

    def sendall(self, data: bytes) -> None:
        writing, _ = _winapi.WriteFile(self.handle, data, overlapped=True)
        if self._finish(writing) < len(data):
            raise BrokenPipeError

    def has_data(self) -> bool:
        """Whether `recv` would return at once."""
        return has_data(self.handle)

    def shutdown(self, how: int) -> None:
        if how == socket.SHUT_WR:
            # A pipe can't be half closed, but its server reads an empty message as the end.
            self.sendall(b"")
        else:
            self._is_open = False
            win32.kernel.CancelIoEx(HANDLE(self.handle), None)

    def close(self) -> None:
        handle, self.handle = self.handle, _winapi.NULL
        if handle:
            _winapi.CloseHandle(handle)

    __del__ = close

    def _finish(self, operation: "_winapi.Overlapped") -> int:
        try:
            # Ctrl-C interrupts this wait, and not the one below.
            waited = self._is_open and _winapi.WaitForMultipleObjects([operation.event], False, self._timeout)
            if waited == _winapi.WAIT_TIMEOUT:
                raise TimeoutError
        finally:
            operation.cancel()
            count, _ = operation.GetOverlappedResult(True)
        return count


class Listener:
    def __init__(self, address: Path) -> None:
        self._name = rf"\\.\pipe\callboard-{os.getpid()}-{os.urandom(16).hex()}"
        self._waiting = self._create(_winapi.FILE_FLAG_FIRST_PIPE_INSTANCE)
        self.publish(address)

    def publish(self, address: Path) -> None:
        files.write_whole(address, self._name.encode())

    def next_instance(self) -> int:
        """The handle for the next client. Another is made first, so that the name is never free."""
        handle, self._waiting = self._waiting, self._create(0)
        return handle

    def accept(self) -> Pipe:
        while True:
            pipe = Pipe(self.next_instance())
            try:
                _winapi.ConnectNamedPipe(pipe.handle, overlapped=True).GetOverlappedResult(True)
            except OSError:
                # The client has left already.
                pipe.close()
            else:
                return pipe

    def _create(self, flags: int) -> int:
        access = _winapi.PIPE_ACCESS_DUPLEX | _winapi.FILE_FLAG_OVERLAPPED | flags
        mode = _winapi.PIPE_TYPE_MESSAGE | _winapi.PIPE_READMODE_MESSAGE | _REJECT_REMOTE_CLIENTS
        sizes = (_winapi.PIPE_UNLIMITED_INSTANCES, BUFFER_BYTES, BUFFER_BYTES)
        return win32.check(
            win32.kernel.CreateNamedPipeW(self._name, access, mode, *sizes, 0, win32.only_for_me())
        )


def connect(address: Path) -> Pipe:
    """Raises OSError if nobody listens, or if another user has taken the name of a listener that died."""
    name = address.read_text("ascii", "replace")
    if not name.startswith(r"\\.\pipe\callboard-"):
        raise FileNotFoundError(f"{address} names no pipe")
    access, flags = (
        _winapi.GENERIC_READ | _winapi.GENERIC_WRITE,
        _winapi.FILE_FLAG_OVERLAPPED | _IDENTIFY_ONLY,
    )
    while True:
        try:
            pipe = Pipe(_winapi.CreateFile(name, access, 0, 0, _winapi.OPEN_EXISTING, flags, 0))
        except OSError as error:
            if error.winerror != _winapi.ERROR_PIPE_BUSY:
                raise
            _winapi.WaitNamedPipe(name, BUSY_TIMEOUT)
        else:
            if not win32.is_mine(pipe.handle):
                raise PermissionError(f"{name} belongs to another user")
            return pipe


def has_data(handle: int) -> bool:
    """Whether a read would return at once, with data or because the pipe has ended."""
    try:
        return bool(_winapi.PeekNamedPipe(handle)[0])
    except OSError:
        return True


def client_pid(handle: int) -> int:
    pid = ULONG()
    win32.check(win32.kernel.GetNamedPipeClientProcessId(HANDLE(handle), byref(pid)))
    return pid.value
