"""Ending a session's processes. Windows has no polite signal for a console program, so none is warned."""

import contextlib
import sys
import time

import psutil

# ruff: noqa: E402
assert sys.platform == "win32"

from callboard.core.record import ProcessId
from callboard.system import trees
from callboard.terminal.windows import jobs

FIRM_SECONDS = 10


def members_of(roots: dict[str, ProcessId | None], leaders: set[int]) -> set[psutil.Process]:
    # Some may be outside the job, which is joined just after the program starts, and closed after it exits.
    found = set(_marked(roots))
    for pid in (*leaders, *(pid for session_id in roots for pid in jobs.members(session_id))):
        with contextlib.suppress(psutil.Error, OSError):
            found.add(process := psutil.Process(pid))
            found.update(process.children(recursive=True) if pid in leaders else ())
    return found - {psutil.Process()}


def end_trees(roots: dict[str, ProcessId | None], leaders: set[int]) -> list[int]:
    doomed = members_of(roots, leaders)
    for session_id in roots:
        jobs.end(session_id)
    for process in doomed:
        with contextlib.suppress(psutil.Error, OSError):
            process.kill()
    trees.wait_for(doomed, until=time.monotonic() + FIRM_SECONDS)
    return sorted(process.pid for process in doomed if trees.is_alive(process))


def _marked(roots: dict[str, ProcessId | None]) -> list[psutil.Process]:
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            if process.environ().get("CALLBOARD_SESSION_ID") in roots:
                found.append(process)
    return found
