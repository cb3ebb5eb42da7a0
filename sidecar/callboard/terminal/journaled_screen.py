"""A terminal's screen, and the journal and checkpoints from which it comes back after a crash."""

import asyncio
import contextlib
from collections.abc import Callable

from callboard.core.record import Record
from callboard.errors import Refusal
from callboard.system.watchdog_client import watchdog
from callboard.terminal import recovery
from callboard.terminal.journal import Journal
from callboard.terminal.screen import Engine, Output, Screen
from callboard.terminal.settings import Listener, Settings
from callboard.terminal.stowed import Stowed
from callboard.terminal.ticks import call_on_tick

# A checkpoint follows this much output, which bounds the time that a replay takes.
CHECKPOINT_BYTES: dict[Engine, int] = {"ghostty": 8 << 20, "pyte": 1 << 20}
# In seconds.
PACK_EVERY = 2
DISK_RETRY = 3


class JournaledScreen:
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
        self._journal = Journal(folder, record.terminal.cols, record.terminal.rows, self._on_disk_trouble)
        self._screen: Screen | None = None
        self._checkpointed_to = 0
        # The checkpoint is portable, and is known to hold all that the screen does.
        self._is_saved = False
        self._stowed: Stowed | None = None
        self._packing: asyncio.TimerHandle | None = None
        self._stowing: asyncio.TimerHandle | None = None
        self._mending: asyncio.TimerHandle | None = None

    @property
    def engine(self) -> Engine:
        return "pyte" if self._record.portable_screen else self._settings.engine

    @property
    def received(self) -> int:
        """How many bytes the program has written, as far as the listener knows."""
        return self._journal.end if self._screen else self._record.terminal.tracked_to

    def receive(self, read_into: Callable[[memoryview], int | None], most: int) -> bytes | None:
        """Read into the journal. None if there is nothing yet."""
        if self._screen is None:
            self._load()
        if data := self._journal.receive(read_into, most):
            self.undrawn += data
            self._is_saved = False
        return data

    def draw(self) -> Screen:
        """The screen with all that was received. It is loaded when it is needed."""
        screen = self._screen or self._load()
        if self.undrawn:
            data = bytes(self.undrawn)
            self.undrawn.clear()
            self._on_drawn(data, screen.feed(data))
        self._packing = self._packing or call_on_tick(PACK_EVERY, self._pack)
        return screen

    def snapshot(self) -> bytes:
        """A full scrollback is read from a checkpoint far sooner than it is painted."""
        screen = self.draw()
        with contextlib.suppress(ValueError):
            if self._is_saved and (found := self._journal.load_checkpoint()):
                return screen.snapshot_in(found.screen)
        return screen.snapshot()

    def snapshot_within(self, rows: int) -> bytes:
        """In a shorter viewer, the empty rows of the whole screen would push its text out of sight."""
        screen, theme = self.draw(), self._settings.theme
        if rows >= screen.rows:
            return self.snapshot()
        copy = Screen.restore(
            screen.checkpoint(), engine=screen.engine, theme=theme, scrollback=self._scrollback
        )
        with contextlib.closing(copy):
            copy.resize(screen.cols, rows)
            return copy.snapshot()

    def resize(self, cols: int, rows: int) -> None:
        screen = self.draw()
        self._journal.rotate(cols, rows)
        screen.resize(cols, rows)
        self._is_saved = False
        # Replaying it would take about as long as this much output.
        self._checkpointed_to -= CHECKPOINT_BYTES[self.engine] // 4

    def end(self) -> None:
        """The last screen stays, in a form that later versions can read."""
        self._is_running = False
        self._journal.close()
        self.checkpoint(portable=True)

    def leave(self) -> None:
        """For the next sidecar, which may be of another version."""
        if not (self._stowed and self._journal.checkpoint_file.exists()):
            self.checkpoint(portable=True)
        self.discard()

    def discard(self) -> None:
        for timer in (self._packing, self._stowing, self._mending):
            if timer:
                timer.cancel()
        self._settings.chores.cancel(self._stow)
        self.undrawn.clear()
        if held := self._screen or self._stowed:
            held.close()
        self._screen = self._stowed = self._packing = self._stowing = self._mending = None

    # Checkpoints

    def checkpoint_if_due(self) -> None:
        """It takes milliseconds, so it gives way to typing for a while."""
        due, unsaved = CHECKPOINT_BYTES[self.engine], self._journal.end - self._checkpointed_to
        if unsaved > due and (unsaved > 8 * due or not self._settings.is_typing_beside(self._record.id)):
            self.checkpoint()

    def checkpoint(self, *, portable: bool = False) -> None:
        if not (self._screen or self._stowed):
            return
        watchdog.report()
        screen = self.draw()
        self._checkpointed_to = self._journal.end
        try:
            self._journal.save_checkpoint(screen.checkpoint(portable=portable), held=len(screen.unfinished))
            self._is_saved = portable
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
        chores, delay = self._settings.chores, max(self._settings.unload_after, PACK_EVERY)
        chores.cancel(self._stow)
        if self._stowing:
            self._stowing.cancel()
        self._stowing = self._loop.call_later(delay, chores.add, self._stow)

    def _stow(self) -> None:
        """A screen that nobody uses is left to the disk, until it is needed again."""
        assert self._screen is not None
        self._stow_later()
        if self._packing or self.undrawn or self._mending or self._settings.is_typing:
            return
        if not (self._is_saved and self._journal.checkpoint_file.exists()):
            self._screen.tidy()
            self.checkpoint(portable=True)
        # One that works may ask at any moment, and its ask must not wait for the disk.
        if self._mending or self._is_watched() or self._record.state.name in ("working", "waiting"):
            return
        with contextlib.suppress(OSError):
            stowed = Stowed(self._screen, self._journal.checkpoint_file) if self._is_running else None
            self.discard()
            self._stowed = stowed

    def _load(self) -> Screen:
        if stowed := self._stowed:
            self._stowed = None
            # The rebuild will meet the same fault, and say what became of the file.
            with contextlib.suppress(OSError, ValueError):
                self._screen = stowed.wake(self._scrollback)
        if self._screen:
            return self.draw()
        return self._rebuild()

    # Trouble

    def _rebuild(self) -> Screen:
        record, settings = self._record, self._settings
        if record.state.exited and not self._is_running:
            self._require_readable()
        trouble = None
        with recovery.crash_watch(self._journal.folder, settings.fault_log) as crashes_engine:
            if crashes_engine:
                aside = self._journal.set_aside(everything=True)
                record.portable_screen = True
                trouble = f"Its output kept crashing the screen engine, so its screen was lost. See {aside}."
            rebuilt = recovery.rebuild(
                self._journal, record.terminal.tracked_to, self.engine, settings.theme, self._scrollback
            )
        self._screen, self._checkpointed_to = rebuilt.screen, self._journal.end - rebuilt.replayed
        # A resize leaves no output to replay, but an ended session's last checkpoint came after all.
        self._is_saved = not (self._is_running or rebuilt.replayed)
        if self._is_running:
            self._listener.on_output(rebuilt.reports)
        if trouble := trouble or rebuilt.trouble:
            self._listener.warn("screen", trouble)
        return self.draw()

    def _require_readable(self) -> None:
        """No program waits for this screen, so a fault that may pass need not cost it its checkpoint."""
        try:
            with contextlib.suppress(FileNotFoundError):
                self._journal.checkpoint_file.open("rb").close()
        except OSError as error:
            raise Refusal("read_failed", f"Can't read {error.filename}: {error.strerror}.") from None

    def restore_journal(self) -> None:
        """If it was deleted, it starts again from the screen that we still have."""
        if not (self._journal.folder / self._journal.current.name).exists():
            self._journal.rotate(self._journal.current.cols, self._journal.current.rows)
            self.checkpoint(portable=True)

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
