"""Ending a session's processes. Windows has no polite signal for a console program, so none is warned."""

import contextlib
import sys
from collections.abc import Collection

import psutil

# ruff: noqa: E402
assert sys.platform == "win32"

from callboard.core.record import ProcessId
from callboard.system import trees
from callboard.terminal.windows import jobs


def members_of(roots: dict[str, ProcessId | None], leaders: set[int]) -> set[psutil.Process]:
    # Some may be outside the job, which is joined just after the program starts, and closed after it exits.
    found = set(trees.matching(lambda each: each.environ().get("CALLBOARD_SESSION_ID") in roots))
    for pid in (*leaders, *(pid for session_id in roots for pid in jobs.members(session_id))):
        with contextlib.suppress(psutil.Error, OSError):
            found.add(process := psutil.Process(pid))
            found.update(process.children(recursive=True) if pid in leaders else ())
    return found - {psutil.Process()}


def end_trees(roots: dict[str, ProcessId | None], leaders: set[int]) -> Collection[psutil.Process]:
    members = members_of(roots, leaders)
    for session_id in roots:
        jobs.end(session_id)
    return trees.end_all(members, polite=0)
