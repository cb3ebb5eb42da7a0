"""Processes with all that they started."""

import contextlib
import os
import sys
import time
from collections.abc import Callable, Iterator

import psutil
from psutil import Process

from callboard.system import shared_servers

Test = Callable[[Process], bool]


def members(is_root: Test, *, but: Test = lambda _: False) -> set[Process]:
    """The living roots and their descendants. The search stops at this process, and at any that is `but`."""
    by_parent: dict[int, list[Process]] = {}
    waiting = []
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error, OSError):
            process = Process(pid)
            if sys.platform != "win32":
                by_parent.setdefault(process.ppid(), []).append(process)
            if is_root(process):
                waiting.append(process)
    found = set()
    while waiting:
        if (process := waiting.pop()) not in found and process.pid != os.getpid() and not but(process):
            found.add(process)
            with contextlib.suppress(psutil.Error, OSError):
                # On Windows an orphan keeps its parent's pid, which may be another's by now. psutil checks.
                waiting += process.children() if sys.platform == "win32" else by_parent.get(process.pid, [])
    return set(filter(is_alive, found))


def is_alive(process: Process) -> bool:
    """Linux calls it a zombie once its first thread has gone, though others run on and hold its files."""
    try:
        return process.is_running() and (
            process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
        )
    except psutil.Error:
        return False


def wait_for(processes: set[Process], until: float) -> None:
    """psutil's own wait raises on Windows for one that is elevated."""
    while any(map(is_alive, processes)) and time.monotonic() < until:
        time.sleep(0.01)


def is_shared(process: Process) -> bool:
    """Whether it serves others too, though one of our programs may have been the first to need it."""
    try:
        return shared_servers.includes(command_line(process))
    except psutil.Error:
        return False


def command_line(process: Process) -> list[str]:
    with _as_psutil_error(process):
        return process.cmdline()


def environment(process: Process) -> dict[str, str]:
    with _as_psutil_error(process):
        return process.environ()


@contextlib.contextmanager
def _as_psutil_error(process: Process) -> Iterator[None]:
    """On macOS, psutil 7.2.2 raises SystemError for a process that exits while it is read."""
    try:
        yield
    except SystemError:
        raise psutil.AccessDenied(process.pid) from None
