"""A client's end of a Unix socket or, on Windows, of a named pipe."""

import contextlib
import socket
import sys
from pathlib import Path

from callboard.system import files

if sys.platform == "win32":
    from callboard.system import pipes, win32

    Socket = pipes.Pipe
    connect = pipes.connect

    def is_private(address: Path) -> bool:
        with contextlib.suppress(OSError), contextlib.closing(connect(address)) as pipe:
            return files.is_private(address.parent) and win32.is_closed_to_others(pipe.handle)
        return False

else:
    Socket = socket.socket

    def connect(address: Path) -> Socket:
        sock = socket.socket(socket.AF_UNIX)
        try:
            # Linux would wait for good behind the full queue of a listener that hangs.
            sock.settimeout(1)
            sock.connect(str(address))
            sock.settimeout(None)
        except OSError:
            sock.close()
            raise
        return sock

    def is_private(address: Path) -> bool:
        """Whether it is there, and no other user can connect to it."""
        return files.is_private(address.parent) and files.is_private(address)


def dial(address: Path) -> Socket | None:
    """None if nobody listens, or if its folder is not ours alone: anyone can take a name in /tmp."""
    with contextlib.suppress(OSError):
        if files.is_private(address.parent):
            return connect(address)
    return None


def is_listening(address: Path) -> bool:
    if sock := dial(address):
        sock.close()
    return sock is not None
