"""A process's ancestors, and what each shows of the session that it came from.

Every connection pays for this, so on Linux it reads /proc itself: psutil takes several times as long.
"""

import contextlib
import os
import re
import sys
import time
from typing import NamedTuple

from callboard.system import marks


class Ancestor(NamedTuple):
    pid: int
    # It orders the processes of one boot by age. `time_of` makes a time of day of it.
    started: float
    # The leader of its terminal session, or 0 on Windows.
    leader: int
    # The CALLBOARD_TOKEN that it was started with.
    token: str


def of(pid: int, *, below: int = 0) -> list[Ancestor]:
    """The process itself and then its ancestors, as far as `below`. Empty if it has exited."""
    found: list[Ancestor] = []
    while pid and pid != below and (read := _read(pid)):
        process, pid = read
        # On Windows a dead parent's pid stays on record, and may since have gone to a younger process.
        if found and (process.started > found[-1].started or process in found):
            break
        found.append(process)
    return found


def started(pid: int) -> float | None:
    read = _read(pid)
    return read[0].started if read else None


def session_in(token: str, home_tag: str) -> str | None:
    """The id of the session that a token names, if that home issued it."""
    named = re.fullmatch(rf"(\w+)\.{home_tag}\.[\w-]+", token)
    return named[1] if named else None


def is_from_a_session(home_tag: str) -> bool:
    """Whether this process shows any sign of one of that home's sessions. It needs no sidecar."""
    own = of(os.getpid())
    # An orphan has lost its ancestors, but may still be in their terminal session.
    leaders = [each for process in own[-2:] for each in of(process.leader)[:1]]
    return any(
        marks.session_of(each.pid, home_tag) or session_in(each.token, home_tag) for each in own + leaders
    )


if sys.platform == "linux":

    def time_of(started: float) -> float:
        """psutil's figure may be a second early."""
        return time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) + started / os.sysconf("SC_CLK_TCK")

    def _read(pid: int) -> tuple[Ancestor, int] | None:
        """Returns the process and its parent's pid."""
        if not (fields := _file(pid, "stat").rpartition(b")")[2].split()):
            return None
        token = (b"\0" + _file(pid, "environ")).partition(b"\0CALLBOARD_TOKEN=")[2].partition(b"\0")[0]
        return Ancestor(pid, int(fields[19]), int(fields[3]), os.fsdecode(token)), int(fields[1])

    def _file(pid: int, name: str) -> bytes:
        with contextlib.suppress(OSError), open(f"/proc/{pid}/{name}", "rb", buffering=0) as file:  # noqa: PTH123
            return file.read()
        return b""

else:

    def time_of(started: float) -> float:
        return started

    def _read(pid: int) -> tuple[Ancestor, int] | None:
        """psutil loads late, since `doctor` has to work without it."""
        with contextlib.suppress(ImportError):
            import psutil

            from callboard.system import trees

            with contextlib.suppress(psutil.Error, OSError):
                process, token = psutil.Process(pid), ""
                with contextlib.suppress(psutil.Error, OSError):
                    token = trees.environment(process).get("CALLBOARD_TOKEN", "")
                leader = 0
                if sys.platform != "win32":
                    leader = os.getsid(pid)
                return Ancestor(pid, process.create_time(), leader, token), process.ppid()
        return None
