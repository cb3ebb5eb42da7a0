"""This process's resources: its limit on open files, which its programs don't inherit, and its memory."""

import contextlib
import errno
import os
import sys
from typing import Any

_WANTED = 10240  # the most that macOS gives
# These are never given to a session, so that clients can still connect, and stop one.
SPARE_FILES = 32
_ORIGINAL = "CALLBOARD_FILE_LIMIT"

if sys.platform == "win32":

    def raise_file_limit() -> None:
        """Pipes and consoles are handles, and those have no limit to speak of."""

    def with_the_users_limit() -> dict[str, Any]:
        return {}

    def require_files(more: int) -> None:
        """There is no limit to reach."""

else:
    import resource

    def raise_file_limit() -> None:
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        # Sidecar and keeper start each other, so the user's own limit is handed down by name.
        os.environ.setdefault(_ORIGINAL, str(soft))
        wanted = _WANTED if hard == resource.RLIM_INFINITY else min(_WANTED, hard)
        if soft != resource.RLIM_INFINITY and soft < wanted:
            with contextlib.suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))

    def require_files(more: int) -> None:
        """Raises OSError unless so many can be opened, with some to spare."""
        limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        with contextlib.suppress(OSError):
            if limit == resource.RLIM_INFINITY or _open_files() + more + SPARE_FILES <= limit:
                return
        cure = "Stop a session, or raise the limit"
        raise OSError(errno.EMFILE, f"Callboard is at its limit of {limit} open files. {cure}")

    def _open_files() -> int:
        return len(os.listdir("/proc/self/fd" if sys.platform == "linux" else "/dev/fd"))  # noqa: PTH208

    def restore_file_limit() -> None:
        _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with contextlib.suppress(KeyError, ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (int(os.environ[_ORIGINAL]), hard))

    def with_the_users_limit() -> dict[str, Any]:
        """Options for starting a program that may run agents. They cost a whole fork, so git goes without."""
        return {"preexec_fn": restore_file_limit}


def release_free_memory() -> None:
    """glibc keeps what is freed in the middle of its heap, as unloaded screens are. musl has no such call."""
    if sys.platform == "linux":
        with contextlib.suppress(ImportError, AttributeError, OSError):
            import ctypes

            ctypes.CDLL(None).malloc_trim(0)
