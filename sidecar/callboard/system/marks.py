"""A number that all of an agent's processes inherit, even through `setsid`, a double fork and `env -i`.

It is their soft limit on file locks, which Linux passes on to every child and has not enforced since 2.4.
Other systems have no such limit, and their processes carry no mark.
"""

import contextlib
import sys

_FILE_LOCKS = 10
# No limit that anybody would choose is this high.
_OURS = 1 << 62
_HOME_BITS = (1 << 30) - 1


def number(home_tag: str, session_id: str) -> int:
    """Both are eight hexadecimal digits."""
    return _OURS | (int(home_tag, 16) & _HOME_BITS) << 32 | int(session_id, 16)


def session_of(pid: int, home_tag: str) -> str | None:
    """The id in a process's mark, if that home gave it."""
    mark = _read(pid)
    return f"{mark & 0xFFFFFFFF:08x}" if mark >> 32 == number(home_tag, "0") >> 32 else None


if sys.platform == "linux":
    import resource

    def put(pid: int, mark: int | None) -> None:
        """The pid 0 is this process. None takes its mark away."""
        with contextlib.suppress(OSError, ValueError):
            hard = resource.prlimit(pid, _FILE_LOCKS)[1]
            resource.prlimit(pid, _FILE_LOCKS, (mark or hard, hard))

    def _read(pid: int) -> int:
        with contextlib.suppress(OSError):
            return resource.prlimit(pid, _FILE_LOCKS)[0]
        return 0

else:

    def put(pid: int, mark: int | None) -> None:
        pass

    def _read(pid: int) -> int:
        return 0
