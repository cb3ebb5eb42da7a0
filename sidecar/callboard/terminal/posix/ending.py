"""Ending a session's processes: a signal that lets them clean up, and then one that doesn't."""

import contextlib
import os
import signal
import sys
import time
from collections.abc import Collection
from pathlib import Path

import psutil

from callboard.core.record import ProcessId
from callboard.system import shared_servers, trees

assert sys.platform != "win32"

POLITE_SECONDS = 3
FIRM_SECONDS = 10


def end_trees(roots: dict[str, ProcessId | None], leaders: set[int]) -> list[int]:
    kill_at = time.monotonic() + POLITE_SECONDS
    known: set[psutil.Process] = set()
    while members := members_of(roots, leaders, known):
        now = time.monotonic()
        if now > kill_at + FIRM_SECONDS:
            return sorted(process.pid for process in members)
        for process in members:
            polite = () if process in known else _polite_signals(process.pid)
            with contextlib.suppress(psutil.Error):
                for number in (signal.SIGKILL,) if now >= kill_at else polite:
                    process.send_signal(number)
        known |= members
        trees.wait_for(members, until=max(kill_at, now + 0.2))
    return []


def _polite_signals(pid: int) -> list[int]:
    """One that it handles, if we can tell: the other would kill it in the middle of cleaning up."""
    numbers = [signal.SIGTERM, signal.SIGHUP]
    with contextlib.suppress(OSError, ValueError, IndexError):
        status = Path(f"/proc/{pid}/status").read_bytes()
        caught = int(status.partition(b"SigCgt:")[2].split()[0], 16)
        numbers = [number for number in numbers if caught >> (number - 1) & 1] or numbers
    # A stopped process would never see them.
    return [*numbers, signal.SIGCONT]


def members_of(
    roots: dict[str, ProcessId | None], leaders: set[int], known: Collection[psutil.Process] = ()
) -> set[psutil.Process]:
    """Those in a root's terminal session, those that left it but carry its marker, and all they started.

    A server that others share is left out, with all that runs under it.
    """

    def is_root(process: psutil.Process) -> bool:
        if process in known or os.getsid(process.pid) in leaders:
            return True
        env = trees.environment(process)
        return env.get("CALLBOARD_SESSION_ID") in roots and not env.keys() & shared_servers.VARIABLES

    found = trees.members(is_root)
    servers = {each for each in found if trees.is_shared(each) and not _is_in_terminal(each, leaders)}
    return found - trees.members(servers.__contains__) if servers else found


def _is_in_terminal(process: psutil.Process, leaders: set[int]) -> bool:
    try:
        return os.getsid(process.pid) in leaders
    except OSError:
        return False
