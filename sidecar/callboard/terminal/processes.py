"""Who a process is, when it exits, and how to end it with all that it started."""

import asyncio
import contextlib
import functools
import os
import select
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path

import psutil

from callboard.core.record import ProcessId
from callboard.core.text import is_unicode

POLITE_SECONDS = 3
FIRM_SECONDS = 10


@functools.cache
def boot_id() -> str:
    try:
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    except OSError:
        return str(round(psutil.boot_time()))


def identify(pid: int) -> ProcessId:
    try:
        started = _start_time(pid)
    except (OSError, psutil.Error):
        started = -1
    return ProcessId(boot=boot_id(), pid=pid, started=started)


def _start_time(pid: int) -> float:
    if sys.platform == "linux":
        # In ticks since boot. psutil's figure moves when the clock is set.
        return int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[19])
    else:  # noqa: RET505  (mypy reads platform checks only in this form)
        return psutil.Process(pid).create_time()


def on_exit(pid: int, callback: Callable[[], None]) -> None:
    """For a process that is not our child."""
    loop = asyncio.get_running_loop()
    try:
        if sys.platform == "linux":
            fd = os.pidfd_open(pid)
        else:
            queue = select.kqueue()
            queue.control([select.kevent(pid, select.KQ_FILTER_PROC, fflags=select.KQ_NOTE_EXIT)], 0)
            fd = os.dup(queue.fileno())
    except ProcessLookupError:
        loop.call_soon(callback)
        return

    def exited() -> None:
        loop.remove_reader(fd)
        os.close(fd)
        callback()

    loop.add_reader(fd, exited)


def command_line(pid: int) -> list[str]:
    try:
        return psutil.Process(pid).cmdline()
    except psutil.Error:
        return []


def folder(pid: int) -> str | None:
    try:
        path = psutil.Process(pid).cwd()
    except psutil.Error:
        return None
    return path if is_unicode(path) else None


def environment(pid: int) -> dict[str, str]:
    try:
        return psutil.Process(pid).environ()
    except psutil.Error:
        return {}


def descendants(pid: int) -> list[int]:
    try:
        return [child.pid for child in psutil.Process(pid).children(recursive=True)]
    except psutil.Error:
        return []


def ancestors(pid: int, *, up_to: int) -> list[int]:
    """Nearest first, ending with `up_to`. Empty if `pid` does not descend from it."""
    found: list[int] = []
    with contextlib.suppress(psutil.Error):
        while pid > 1:
            found.append(pid := psutil.Process(pid).ppid())
            if pid == up_to:
                return found
    return []


def end_trees(roots: dict[str, ProcessId | None]) -> list[int]:
    """Hang up on these sessions' processes, then kill what is left. Blocks. Returns the pids that survive."""
    kill_at = time.monotonic() + POLITE_SECONDS
    known: set[psutil.Process] = set()
    while members := _members(roots, known):
        now = time.monotonic()
        if now > kill_at + FIRM_SECONDS:
            return sorted(process.pid for process in members)
        for process in members:
            polite = () if process in known else _polite_signals(process.pid)
            with contextlib.suppress(psutil.Error):
                for number in (signal.SIGKILL,) if now >= kill_at else polite:
                    process.send_signal(number)
        known |= members
        _wait_for(members, until=max(kill_at, now + 0.2))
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


def _members(roots: dict[str, ProcessId | None], known: set[psutil.Process]) -> set[psutil.Process]:
    """Those in a root's terminal session, those that left it but carry its marker, and all they started."""
    leaders = {root.pid for root in roots.values() if root and identify(root.pid) == root}
    children: dict[int, list[psutil.Process]] = {}
    found: list[psutil.Process] = []
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            children.setdefault(process.ppid(), []).append(process)
            if (
                process in known
                or os.getsid(pid) in leaders
                or process.environ().get("CALLBOARD_SESSION_ID") in roots
            ):
                found.append(process)
    members: set[psutil.Process] = set()
    while found:
        if (process := found.pop()) not in members and process.pid != os.getpid():
            members.add(process)
            found += children.get(process.pid, [])
    return set(filter(_is_alive, members))


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _wait_for(members: set[psutil.Process], until: float) -> None:
    while any(map(_is_alive, members)) and time.monotonic() < until:
        time.sleep(0.01)
