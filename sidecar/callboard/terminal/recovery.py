"""Rebuilds a screen from its checkpoint and the journal's tail, without answering any query again."""

import contextlib
import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from callboard.system.watchdog_client import watchdog
from callboard.terminal.journal import Checkpoint, Journal
from callboard.terminal.screen import Engine, Screen, Theme

log = logging.getLogger(__name__)

CRASHES_ALLOWED = 2


@dataclass(slots=True)
class Rebuilt:
    screen: Screen
    # The status reports that came after the state was last stored.
    reports: list[bytes] = field(default_factory=list)
    replayed: int = 0
    trouble: str | None = None


def rebuild(journal: Journal, tracked_to: int, engine: Engine, theme: Theme, scrollback: int) -> Rebuilt:
    screen, checkpoint, trouble = None, Checkpoint(0, 0, memoryview(b"")), None
    try:
        if found := journal.load_checkpoint():
            screen = Screen.restore(found.screen, engine=engine, theme=theme, scrollback=scrollback)
            checkpoint = found
    except ValueError as error:
        aside = journal.set_aside(everything=False)
        log.warning("The checkpoint in %s is damaged (%s). It is now in %s.", journal.folder, error, aside)
        trouble = f"Its saved screen was damaged, so some scrollback is lost. The file is in {aside}."
    cols, rows = journal.current.cols, journal.current.rows
    screen = screen or Screen(cols, rows, engine=engine, theme=theme, scrollback=scrollback)
    rebuilt = Rebuilt(screen, trouble=trouble)
    for segment, start, output in journal.since(checkpoint.offset):
        watchdog.report()
        if segment.number > checkpoint.number:
            screen.resize(segment.cols, segment.rows)
        known = max(0, tracked_to - start)
        screen.feed(output[:known])
        rebuilt.reports += screen.feed(output[known:]).reports
        rebuilt.replayed += len(output)
    return rebuilt


@contextlib.contextmanager
def crash_watch(folder: Path, fault_log: Path) -> Iterator[bool]:
    """Wraps a rebuild, and says whether this journal's earlier rebuilds crashed the sidecar too often.

    A marker outlives a rebuild that never finished. The fault log tells a crash from a kill: only a crash
    writes to it.
    """
    marker = folder / "rebuilding"
    crashes = 0
    with contextlib.suppress(OSError):
        faults = fault_log.stat().st_size
        with contextlib.suppress(OSError, ValueError):
            crashes, faults_before = map(int, marker.read_text().split())
            crashes += faults != faults_before
        marker.write_text(f"{crashes} {faults}")
    yield crashes >= CRASHES_ALLOWED
    with contextlib.suppress(OSError):
        marker.unlink()
