"""A terminal's screen, and the journal and checkpoints from which it comes back after a crash."""

import asyncio
from collections.abc import Callable

from callboard.core.record import Record
from callboard.terminal import recovery
from callboard.terminal.journal import Journal
from callboard.terminal.screen import Engine, Output, Screen, Theme
from callboard.terminal.settings import Listener, Settings
from callboard.terminal.ticks import call_on_tick

# A checkpoint follows this much output, which bounds the time that a replay takes.
CHECKPOINT_BYTES: dict[Engine, int] = {"ghostty": 8 << 20, "pyte": 1 << 20}
# In seconds.
PACK_EVERY = 2
DISK_RETRY = 3


class KeptScreen:
    def __init__(
        self,
        record: Record,
        settings: Settings,
        listener: Listener,
        on_drawn: Callable[[bytes, Output], None],
        *,
        is_running: bool,
        is_watched: Callable[[], object],
    ) -> None:
        # In the journal, and not yet on the screen.
        self.undrawn = bytearray()
        self._record, self._settings, self._listener, self._on_drawn = record, settings, listener, on_drawn
        self._is_running, self._is_watched = is_running, is_watched
        self._scrollback = settings.scrollback
        self._loop = asyncio.get_running_loop()
        folder = settings.journals / record.id
        self._journal = Journal(folder, record.cols, record.rows, self._on_disk_trouble)
        self._screen: Screen | None = None
        self._checkpointed_to = 0
        # While the screen is stowed: its theme, which no checkpoint holds.
        self._stowed_with: Theme | None = None
        self._packing: asyncio.TimerHandle | None = None
        self._stowing: asyncio.TimerHandle | None = None
        self._mending: asyncio.TimerHandle | None = None

    @property
    def engine(self) -> Engine:
        return "pyte" if self._record.portable_screen else self._settings.engine

    @property
    def received(self) -> int:
        """How many bytes the program has written, as far as the listener knows."""
        return self._journal.end if self._screen else self._record.tracked_to

    def receive(self, read_into: Callable[[memoryview], int | None], most: int) -> bytes | None:
        """Read into the journal. None if there is nothing yet."""
        if self._screen is None:
            self._rebuild()
        if data := self._journal.receive(read_into, most):
            self.undrawn += data
        return data

    def draw(self) -> Screen:
        """The screen with all that was received. It is rebuilt from the journal when it is first needed."""
        screen = self._screen or self._rebuild()
        if self.undrawn:
            data = bytes(self.undrawn)
            self.undrawn.clear()
            self._on_drawn(data, screen.feed(data))
        self._packing = self._packing or call_on_tick(PACK_EVERY, self._pack)
        return screen

    def resize(self, cols: int, rows: int) -> None:
        screen = self.draw()
        self._journal.rotate(cols, rows)
        screen.resize(cols, rows)
        # Replaying it would take about as long as this much output.
        self._checkpointed_to -= CHECKPOINT_BYTES[self.engine] // 4

    def end(self) -> None:
        """The last screen stays, in a form that later versions can read."""
        self._is_running = False
        self._journal.close()
        self.checkpoint(portable=True)

    def discard(self) -> None:
        for timer in (self._packing, self._stowing, self._mending):
            if timer:
                timer.cancel()
        self.undrawn.clear()
        if self._screen:
            self._screen.close()
        self._screen = self._stowed_with = self._packing = self._stowing = self._mending = None

    # Checkpoints

    def checkpoint_if_due(self) -> None:
        """It takes milliseconds, so it gives way to typing for a while."""
        due, unsaved = CHECKPOINT_BYTES[self.engine], self._journal.end - self._checkpointed_to
        if unsaved > due and (unsaved > 8 * due or not self._settings.is_typing_beside(self._record.id)):
            self.checkpoint()

    def checkpoint(self, *, portable: bool = False) -> None:
        if not (self._screen or self._stowed_with):
            return
        screen = self.draw()
        self._checkpointed_to = self._journal.end
        try:
            self._journal.save_checkpoint(screen.checkpoint(portable=portable), held=screen.held)
        except OSError as error:
            self._on_disk_trouble(error.strerror or str(error))

    # Memory

    def _pack(self) -> None:
        """Also while it is busy, or a hundred working agents would each hold 5 MB of scrollback."""
        assert self._screen is not None
        self._screen.pack()
        self._packing = None
        self._stow_later()

    def _stow_later(self) -> None:
        if self._stowing:
            self._stowing.cancel()
        self._stowing = self._loop.call_later(max(self._settings.stow_after, PACK_EVERY), self._stow)

    def _stow(self) -> None:
        """A screen that nobody uses is left to the disk, until it is needed again."""
        assert self._screen is not None
        if self._packing or self.undrawn or self._mending or self._settings.is_typing:
            self._stow_later()
            return
        if self._journal.end != self._checkpointed_to:
            self.checkpoint(portable=not self._is_running)
        # One that works may ask at any moment, and its ask must not wait for the disk.
        if self._mending or self._is_watched() or self._record.tracker.state in ("working", "waiting"):
            self._stow_later()
            return
        theme = self._screen.theme
        self.discard()
        self._stowed_with = theme

    # Trouble

    def _rebuild(self) -> Screen:
        record, settings = self._record, self._settings
        trouble = None
        with recovery.crash_watch(self._journal.folder, settings.fault_log) as crashes_engine:
            if crashes_engine:
                aside = self._journal.set_aside(everything=True)
                record.portable_screen = True
                trouble = f"Its output kept crashing the screen engine, so its screen was lost. See {aside}."
            theme, self._stowed_with = self._stowed_with or settings.theme, None
            rebuilt = recovery.rebuild(self._journal, record.tracked_to, self.engine, theme, self._scrollback)
        self._screen, self._checkpointed_to = rebuilt.screen, self._journal.end - rebuilt.replayed
        if self._is_running:
            self._listener.on_output(rebuilt.reports)
        if trouble := trouble or rebuilt.trouble:
            self._listener.warn("screen", trouble)
        return self.draw()

    def _on_disk_trouble(self, cause: str) -> None:
        self._listener.warn("disk", f"Its output is not being saved: {cause}.")
        self._mending = self._mending or self._loop.call_later(DISK_RETRY, self._mend)

    def _mend(self) -> None:
        """The journal has a gap, which a checkpoint closes. Each step that fails brings another try."""
        self._mending = None
        if self._is_running and self._journal.in_memory:
            self._journal.rotate(self._journal.current.cols, self._journal.current.rows)
        if not self._mending:
            self.checkpoint(portable=not self._is_running)
        if not self._mending:
            self._listener.warn("disk", None)
