"""Finding and ending processes with all that they started."""

import contextlib
import os
import sys
import time
from collections.abc import Callable, Collection, Iterator

import psutil
from psutil import Process

from callboard.system import shared_servers
from callboard.system.back_off import wait_until

# In seconds: how long a process has to exit when it is asked to, and when it is killed.
POLITE_TIMEOUT, KILL_TIMEOUT = 3, 10

Test = Callable[[Process], bool]


def matching(test: Test) -> list[Process]:
    """Those of the machine's processes that can be read and pass the test."""
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            if test(process):
                found.append(process)
    return found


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


def leader_of(pid: int) -> int | None:
    """The leader of its terminal session. None if it has exited, and on Windows."""
    if sys.platform != "win32":
        try:
            return os.getsid(pid)
        except OSError:
            pass
    return None


def is_alive(process: Process) -> bool:
    """Linux calls it a zombie once its first thread has gone, though others run on and hold its files."""
    try:
        return process.is_running() and (
            process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
        )
    except psutil.Error:
        return False


def wait_for(processes: Collection[Process], timeout: float) -> None:
    """Waits for their exit. psutil's own wait raises on Windows for one that is elevated."""
    wait_until(lambda: not any(map(is_alive, processes)), timeout, longest_pause=0.01)


def end(
    find: Callable[[set[Process]], Collection[Process]],
    *,
    polite: float = POLITE_TIMEOUT,
    firm: float = KILL_TIMEOUT,
    ask: Callable[[Process], None] = Process.terminate,
    find_every: float = POLITE_TIMEOUT,
) -> Collection[Process]:
    """Asks each process to exit, and kills it after `polite` seconds. Returns what is left after `firm` more.

    `find` is given those found so far, and returns those that live. psutil never signals a pid's next owner.
    """
    kill_at, known = time.monotonic() + polite, set[Process]()
    while (found := find(known)) and (now := time.monotonic()) <= kill_at + firm:
        for process in found:
            with contextlib.suppress(psutil.Error, OSError):
                if now >= kill_at:
                    process.kill()
                elif process not in known:
                    ask(process)
        known.update(found)
        wait_for(found, min(max(kill_at - now, 0.2), find_every))
    return found


def end_all(processes: Collection[Process], *, polite: float = POLITE_TIMEOUT) -> Collection[Process]:
    return end(lambda _: list(filter(is_alive, processes)), polite=polite)


def resume(pid: int) -> bool:
    """Resumes it in case it is stopped. Returns whether it lives."""
    with contextlib.suppress(psutil.Error):
        (process := Process(pid)).resume()
        return is_alive(process)
    return False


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
