"""Locks, privacy, and reading and replacing files that others have open."""

import contextlib
import os
import stat
import sys
from pathlib import Path
from typing import IO, Any

from callboard.system.back_off import wait_until

# In seconds.
REPLACE_TIMEOUT = 0.8

if sys.platform == "win32":
    import _winapi
    import ctypes
    import msvcrt
    from ctypes.wintypes import DWORD, HANDLE

    from callboard.system import win32

    _SHARE_ALL, _LOCK_AT_ONCE, _LOCK_ALONE, _LOCKED = 7, 1, 2, 33

    def lock(file: IO[Any], *, shared: bool = False, wait: bool = True) -> None:
        flags = _LOCK_ALONE * (not shared) | _LOCK_AT_ONCE * (not wait)
        handle, everything, start = HANDLE(msvcrt.get_osfhandle(file.fileno())), DWORD(-1), (HANDLE * 4)()
        if not win32.kernel.LockFileEx(handle, flags, 0, everything, everything, start):
            code = ctypes.get_last_error()
            raise BlockingIOError if code == _LOCKED else ctypes.WinError(code)

    def make_private(folder: Path) -> None:
        if not win32.is_mine(str(folder)):
            raise PermissionError(0, "it belongs to another user", str(folder))
        try:
            win32.restrict_to_me(str(folder))
        except OSError as error:
            raise PermissionError(0, error.strerror, str(folder)) from None

    def is_private(path: Path) -> bool:
        try:
            return win32.is_mine(str(path)) and win32.is_closed_to_others(str(path))
        except OSError:
            return False

    def open_to_read(path: str | os.PathLike[str]) -> int:
        # Python's own way would keep the file's owner from renaming or deleting it.
        name = os.fspath(path)
        handle = _winapi.CreateFile(name, _winapi.GENERIC_READ, _SHARE_ALL, 0, _winapi.OPEN_EXISTING, 0, 0)
        return msvcrt.open_osfhandle(handle, os.O_RDONLY | os.O_NOINHERIT)

    def read_at(descriptor: int, length: int, offset: int) -> bytes:
        os.lseek(descriptor, offset, os.SEEK_SET)
        return os.read(descriptor, length)

else:

    def lock(file: IO[Any], *, shared: bool = False, wait: bool = True) -> None:
        """It lasts until the file is closed. Without `wait`, raises BlockingIOError if another has it."""
        import fcntl

        fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB * (not wait))

    def make_private(folder: Path) -> None:
        if folder.stat().st_uid != os.getuid():
            raise PermissionError(0, "it belongs to another user", str(folder))
        folder.chmod(0o700)

    def is_private(path: Path) -> bool:
        """Whether it exists and is ours alone."""
        try:
            found = path.stat()
        except OSError:
            return False
        return found.st_uid == os.getuid() and not stat.S_IMODE(found.st_mode) & 0o077

    def open_to_read(path: str | os.PathLike[str]) -> int:
        """It never waits, as opening a named pipe would."""
        return os.open(path, os.O_RDONLY | os.O_NONBLOCK)

    read_at = os.pread


def try_lock(file: IO[Any]) -> bool:
    with contextlib.suppress(BlockingIOError):
        lock(file, wait=False)
        return True
    return False


def start_of(path: Path, most: int) -> bytes:
    """The first bytes of a regular file. Empty for anything else, and for one that can't be read."""
    with contextlib.suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(most)
    return b""


def modified_at(path: Path) -> float:
    """0 for a file that is missing or out of reach."""
    try:
        return path.stat().st_mtime
    except OSError:
        return 0


def changed_at(found: os.stat_result) -> float:
    """When a file was last written or moved into place. On Windows, `st_ctime` is when it was made."""
    return max(found.st_ctime, found.st_mtime) if sys.platform == "win32" else found.st_ctime


def for_json(text: object) -> str:
    """A path may have any bytes, and JSON takes only some."""
    return str(text).encode(errors="backslashreplace").decode()


def with_slashes(path: str) -> str:
    """Windows takes either separator, so one pattern can serve all platforms."""
    return path.replace(os.sep, "/")


def _is_replaced(draft: Path, path: Path) -> bool:
    with contextlib.suppress(PermissionError):
        draft.replace(path)
        return True
    return False


def write_whole(path: Path, content: bytes, mode: int = 0o600) -> None:
    """Readers see the old content or the new, never a part. Nothing is written if nothing would change."""
    if path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content:
        return
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(content)
        draft.chmod(mode)
        # Windows refuses while anyone has either open, and a virus scanner opens every new file.
        if not (sys.platform == "win32" and wait_until(lambda: _is_replaced(draft, path), REPLACE_TIMEOUT)):
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


class LockFile:
    """A lock that a process has for its whole life, and whose file it can put back after a deletion."""

    def __init__(self, path: Path) -> None:
        """Raises BlockingIOError if another process has it."""
        self._path, self._file = path, _locked(path)

    def restore(self) -> None:
        """It is locked before it gets its name, so that nobody can take it in between."""
        if not self._path.exists():
            draft = self._path.with_suffix(".new")
            file = _locked(draft)
            draft.replace(self._path)
            self._file.close()
            self._file = file


def _locked(path: Path) -> IO[bytes]:
    file = os.fdopen(os.open(path, os.O_CREAT | os.O_RDWR, 0o600), "r+b")
    try:
        lock(file, wait=False)
    except OSError:
        file.close()
        raise
    return file
