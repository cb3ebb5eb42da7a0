"""What a harness leaves in its account's folder to say that it runs, whoever started it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Activity = Literal["idle", "working", "asks"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Sighting:
    """A conversation that is open now. What its file doesn't say is left to its transcript."""

    conversation: str
    file: Path
    pid: int | None = None
    cwd: str = ""
    state: Activity | None = None
    # What it asks for, in its own words.
    waits_for: str = ""
    state_since: float = 0
    started_at: float = 0


@dataclass(frozen=True, slots=True)
class Registry:
    # Inside the account's files.
    folder: str
    # Blocks. It leaves out what a killed agent left behind.
    read: Callable[[Path], list[Sighting]]
    # For a sighting without a pid: blocks until that agent has gone, which changes no file.
    outwait: Callable[[Sighting], None] | None = None
