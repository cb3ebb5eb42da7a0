"""Ending a session's processes: a signal that lets them clean up, and then one that doesn't."""

import contextlib
import os
import signal
import sys
from collections.abc import Collection
from functools import partial
from pathlib import Path

import psutil

from callboard.core.record import ProcessId
from callboard.system import shared_servers, trees

assert sys.platform != "win32"


def end_trees(roots: dict[str, ProcessId | None], leaders: set[int]) -> Collection[psutil.Process]:
    return trees.end(partial(members_of, roots, leaders), ask=_ask_to_exit)


def _ask_to_exit(process: psutil.Process) -> None:
    """Sends only a signal that it handles, if we can tell. The other would kill it while it cleans up."""
    numbers = [signal.SIGTERM, signal.SIGHUP]
    with contextlib.suppress(OSError, ValueError, IndexError):
        status = Path(f"/proc/{process.pid}/status").read_bytes()
        caught = int(status.partition(b"SigCgt:")[2].split()[0], 16)
        numbers = [number for number in numbers if caught >> (number - 1) & 1] or numbers
    # A stopped process would never see them.
    for number in (*numbers, signal.SIGCONT):
        process.send_signal(number)


def members_of(
    roots: dict[str, ProcessId | None], leaders: set[int], known: Collection[psutil.Process] = ()
) -> set[psutil.Process]:
    """The processes in a root's terminal session, those that left it but carry its id, and all they started.

    A server that others share is left out, with all that runs under it.
    """

    def is_root(process: psutil.Process) -> bool:
        if process in known or os.getsid(process.pid) in leaders:
            return True
        env = trees.environment(process)
        return env.get("CALLBOARD_SESSION_ID") in roots and not env.keys() & shared_servers.VARIABLES

    found = trees.members(is_root)
    servers = {each for each in found if trees.is_shared(each) and trees.leader_of(each.pid) not in leaders}
    return found - trees.members(servers.__contains__) if servers else found
