"""Takes the network away, so that no agent CLI or browser under test can call its maker."""

import ctypes
import fcntl
import os
import socket
import struct
import sys
from pathlib import Path

CLONE_NEWUSER = 0x10000000
CLONE_NEWNET = 0x40000000
SIOCSIFFLAGS = 0x8914
IFF_UP = 0x1


def isolate() -> bool:
    """Move into a new network namespace that has loopback alone, and return whether that was allowed.

    Call it before starting any thread: only the caller and what it starts later are moved.
    """
    # A kernel may grant the namespace but refuse its loopback, and there is no way back. So a
    # child tries first.
    if sys.platform != "linux" or not _works_in_a_child():
        return False
    try:
        _enter()
    except _Refused:
        return False
    return True


class _Refused(OSError):
    """No namespace was made, and the process is as it was."""


def _works_in_a_child() -> bool:
    pid = os.fork()
    if pid == 0:
        status = 1
        try:
            _enter()
            status = 0
        finally:
            os._exit(status)
    return os.waitpid(pid, 0)[1] == 0


def _enter() -> None:
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.unshare(CLONE_NEWNET) != 0:
        # Without privileges it takes a user namespace too. We keep our own ids in it.
        uid, gid = os.geteuid(), os.getegid()
        if libc.unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0:
            raise _Refused(ctypes.get_errno(), "unshare")
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{uid} {uid} 1")
        Path("/proc/self/gid_map").write_text(f"{gid} {gid} 1")
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
