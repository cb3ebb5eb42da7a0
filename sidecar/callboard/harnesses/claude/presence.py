"""Each Claude Code that runs keeps `sessions/PID.json` up to date."""

import contextlib
import sys
from pathlib import Path
from typing import Annotated

import msgspec
import psutil
from msgspec import Meta

from callboard.harnesses.js_json import as_shape, bytes_at, object_in
from callboard.harnesses.presence import Activity, Registry, Sighting
from callboard.system import trees

_LARGEST = 1 << 20
_MOST_WRAPPERS = 3
# Seconds by which the start of a process may differ from the time that it wrote down.
_CLOCK_SLACK = 5
_STATES: dict[str, Activity] = {"idle": "idle", "busy": "working", "waiting": "asks"}

Milliseconds = Annotated[float, Meta(ge=0, le=1e13)]


class _Entry(msgspec.Struct, rename="camel"):
    pid: Annotated[int, Meta(gt=0, lt=2**31)]
    session_id: Annotated[str, Meta(pattern=r"^\w[\w-]{0,99}$")]
    cwd: str
    started_at: Milliseconds
    proc_start: str | None = None
    status: str | None = None
    waiting_for: str | None = None
    status_updated_at: Milliseconds | None = None


def _read(folder: Path) -> list[Sighting]:
    # The other files there are keys to its sockets, and are never opened.
    entries = {path: _entry(path) for path in folder.glob("*.json") if path.stem.isdigit()}
    return [
        Sighting(
            conversation=entry.session_id,
            file=path,
            pid=entry.pid,
            cwd=entry.cwd,
            state=_STATES.get(entry.status or ""),
            waits_for=entry.waiting_for or "",
            state_since=(entry.status_updated_at or entry.started_at) / 1000,
            started_at=entry.started_at / 1000,
        )
        for path, entry in entries.items()
        if entry and _runs(entry)
    ]


def open_in(folder: Path, pid: int) -> str | None:
    """The conversation of this process or, if it is a wrapper, of the Claude Code that it runs."""
    generation = [pid]
    with contextlib.suppress(psutil.Error):
        for _ in range(_MOST_WRAPPERS + 1):
            entries = (_entry(folder / REGISTRY.folder / f"{each}.json") for each in generation)
            if running := [entry for entry in entries if entry and _runs(entry)]:
                return running[0].session_id if len(running) == 1 else None
            generation = [child.pid for each in generation for child in psutil.Process(each).children()]
    return None


def _entry(path: Path) -> _Entry | None:
    return as_shape(object_in(bytes_at(path, _LARGEST)), _Entry)


def _runs(entry: _Entry) -> bool:
    """Its pid may since have gone to another process, or be another machine's."""
    try:
        process = psutil.Process(entry.pid)
        if not trees.is_alive(process):
            return False
        if entry.proc_start and sys.platform == "linux":
            status = Path(f"/proc/{entry.pid}/stat").read_bytes()
            return status.rpartition(b")")[2].split()[19] == entry.proc_start.encode()
        return process.create_time() < entry.started_at / 1000 + _CLOCK_SLACK
    except (psutil.Error, OSError):
        return False


REGISTRY = Registry("sessions", _read)
