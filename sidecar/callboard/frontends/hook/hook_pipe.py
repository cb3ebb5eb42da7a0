"""The hook's connection on Windows. It is apart, since the hook is compiled each time that it runs."""

import sys

# ruff: noqa: E402
assert sys.platform == "win32"

import _winapi

# The other end may learn who we are, but not act as us.
_IDENTIFY_ONLY = 0x00110000
_BUSY_MILLISECONDS = 10_000


class Pipe:
    def __init__(self, handle: int) -> None:
        self._handle = handle

    def sendall(self, data: bytes) -> None:
        _winapi.WriteFile(self._handle, data)

    def recv(self, most: int) -> bytes:
        return _winapi.ReadFile(self._handle, most)[0]

    def close(self) -> None:
        _winapi.CloseHandle(self._handle)


def connect(address: str) -> Pipe:
    with open(address, encoding="ascii") as file:  # noqa: PTH123
        name = file.read()
    pipe = Pipe(_open(name))
    # Once the process in its name has died, another user could take the name.
    listener = _winapi.OpenProcess(_winapi.PROCESS_ALL_ACCESS, False, int(name.split("-")[1]))
    if _winapi.GetExitCodeProcess(listener) != _winapi.STILL_ACTIVE:
        raise ConnectionRefusedError
    return pipe


def _open(name: str) -> int:
    access = _winapi.GENERIC_READ | _winapi.GENERIC_WRITE
    while True:
        try:
            return _winapi.CreateFile(name, access, 0, 0, _winapi.OPEN_EXISTING, _IDENTIFY_ONLY, 0)
        except OSError as error:
            if error.winerror != _winapi.ERROR_PIPE_BUSY:
                raise
            _winapi.WaitNamedPipe(name, _BUSY_MILLISECONDS)
