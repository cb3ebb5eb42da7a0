"""The files that a row lists, and copying one from a host. Both ends hold to the row."""

import asyncio
import contextlib
import hashlib
import os
import secrets
import shutil
import stat
import time
from collections.abc import Callable
from pathlib import Path, PurePath

from callboard.core.model import Session
from callboard.core.wire import Wire
from callboard.errors import Refusal
from callboard.sources.hosts.peer import Lost
from callboard.sources.hosts.remote import Remote
from callboard.system.files import open_to_read

# Small, since the feed shares the link.
PIECE = 256 * 1024
LARGEST = 100 * 1024 * 1024
COPY_SECONDS = 7 * 86400


class FilePiece(Wire, kw_only=True):
    """Part of a file."""

    data: bytes
    size: int
    stamp: str


def listed(row: Session, path: str) -> PurePath:
    """The whole path, on the session's machine."""
    paths = [each.path for each in row.work.made] + [each.path for each in row.work.attachments]
    if not path or path not in paths:
        message = f"“{row.title}” does not list {path!r} among what it made or was given."
        raise Refusal("not_listed", message)
    return PurePath(row.cwd, path)


def read_piece(path: PurePath, offset: int) -> FilePiece:
    try:
        with open(path, "rb", opener=lambda name, _: open_to_read(name)) as file:
            found = os.fstat(file.fileno())
            if not stat.S_ISREG(found.st_mode):
                raise Refusal("no_file", f"{path} is not a plain file.")
            file.seek(offset)
            return FilePiece(
                data=file.read(PIECE), size=found.st_size, stamp=f"{found.st_size}/{found.st_mtime_ns}"
            )
    except (OSError, ValueError) as error:
        raise Refusal("no_file", f"{path} can't be read: {getattr(error, 'strerror', error)}.") from None


async def copy(remote: Remote, row: Session, path: str, copies: Path) -> Path:
    original = listed(row, path)
    folder = copies / hashlib.sha256(f"{row.host}:{original}".encode()).hexdigest()[:16]
    name, draft = original.name.strip(".") or "file", folder / f".{secrets.token_hex(4)}"
    try:
        await asyncio.to_thread(_prepare, copies, folder)
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:  # noqa: ASYNC230
            await _download(remote, row, path, file.write)
        return draft.replace(folder / name)
    except Lost:
        raise Refusal("link_lost", f"The link to {row.host} went down during the copy.") from None
    except (OSError, ValueError) as error:
        raise Refusal("write_failed", f"The copy can't be written in {copies}: {error}.") from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


async def _download(remote: Remote, row: Session, path: str, write: Callable[[bytes], object]) -> None:
    peer, offset, stamp = remote.live_peer(), 0, None
    asked = {"session": remote.translation.theirs(row.id), "path": path}
    while True:
        piece = await peer.call("peer/read", asked | {"offset": offset}, FilePiece)
        if piece.size > LARGEST:
            cure = f"Copy it from {row.host} with scp."
            raise Refusal("too_large", f"{path} has {piece.size} bytes, and the limit is 100 MiB. {cure}")
        if piece.stamp != (stamp := stamp or piece.stamp) or (offset < piece.size and not piece.data):
            raise Refusal("changed", f"{path} changed during the copy. Try again.")
        await asyncio.to_thread(write, piece.data)
        if (offset := offset + len(piece.data)) >= piece.size:
            return


def _prepare(copies: Path, folder: Path) -> None:
    for old in copies.glob("*"):
        if old.stat().st_mtime < time.time() - COPY_SECONDS:
            shutil.rmtree(old, ignore_errors=True)
    folder.mkdir(parents=True, exist_ok=True)
