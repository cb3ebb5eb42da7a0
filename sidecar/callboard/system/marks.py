"""A number that all of an agent's processes inherit, even through `setsid`, a double fork and `env -i`.

It is their soft limit on file locks, which Linux passes on to every child and has not enforced since 2.4.
Other systems have no such limit, and their processes carry no mark.
"""

import contextlib
import sys

if sys.platform == "linux":
    import resource

_FILE_LOCKS = 10
# No limit that anybody would choose is this high.
_OURS = 1 << 62
_HOME_BITS = (1 << 30) - 1


def number(home_tag: str, session_id: str) -> int:
    """Both are eight hexadecimal digits."""
    return _OURS | (int(home_tag, 16) & _HOME_BITS) << 32 | int(session_id, 16)


def session_of(pid: int, home_tag: str) -> str | None:
    """The id in a process's mark, if that home gave it."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            mark = resource.prlimit(pid, _FILE_LOCKS)[0]
            if mark >> 32 == number(home_tag, "0") >> 32:
                return f"{mark & 0xFFFFFFFF:08x}"
    return None


def put(pid: int, mark: int | None) -> None:
    """The pid 0 is this process. None takes its mark away."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError, ValueError):
            hard = resource.prlimit(pid, _FILE_LOCKS)[1]
            resource.prlimit(pid, _FILE_LOCKS, (mark or hard, hard))
