"""The screen of a running session, while it is only on disk."""

from pathlib import Path

from callboard.terminal.journal import read_checkpoint
from callboard.terminal.screen import Screen


class Stowed:
    """Its checkpoint stays open, so that neither a deletion nor a shortage of descriptors can lose it."""

    def __init__(self, screen: Screen, checkpoint: Path) -> None:
        """Raises OSError."""
        self._file = checkpoint.open("rb", buffering=0)
        # What no checkpoint holds.
        self._engine, self._theme, self._unfinished = screen.engine, screen.theme, screen.unfinished

    def wake(self, scrollback: int) -> Screen:
        """Raises OSError or ValueError."""
        with self._file:
            saved = read_checkpoint(self._file.read()).screen
        screen = Screen.restore(saved, engine=self._engine, theme=self._theme, scrollback=scrollback)
        screen.feed(self._unfinished)
        return screen

    def close(self) -> None:
        self._file.close()
