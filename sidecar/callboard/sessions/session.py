"""One session while the sidecar runs: it feeds its state, and tells the board of every change."""

import asyncio
import logging
import shlex
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, Protocol

import msgspec

from callboard.core import evidence as ev
from callboard.core import rows, status_report
from callboard.core.answers import Answer
from callboard.core.evidence import Evidence, Looked
from callboard.core.place import Place
from callboard.core.prompts import QueuedPrompt
from callboard.core.record import Record, to_stored
from callboard.core.replay import Trail
from callboard.core.session_state import SessionState
from callboard.core.work import Work
from callboard.errors import Refusal
from callboard.harnesses import rules
from callboard.harnesses.catalogue import Harness
from callboard.sessions.clock import Clock
from callboard.sessions.foreground import Foreground
from callboard.sessions.keyboard import Keyboard
from callboard.sessions.labels import Labels
from callboard.sessions.lifetime import Lifetime
from callboard.sessions.screen_watcher import ScreenWatcher
from callboard.sessions.settings import LiveSettings
from callboard.sessions.tasks import in_background
from callboard.system import marks
from callboard.system.home import Home
from callboard.terminal import keys
from callboard.terminal.keeper_client import KeeperProgram
from callboard.terminal.settings import Settings
from callboard.terminal.terminal import Terminal

log = logging.getLogger(__name__)

# In seconds of drawing. What a program leaves unread at its exit can't be read later.
LAST_WORDS_TIMEOUT = 3


Outcome = tuple[Literal["confirmed", "unconfirmed", "queued"], int]


@dataclass(slots=True)
class Sender:
    """The task that sends one prompt."""

    prompt: QueuedPrompt
    task: asyncio.Task[None]


@dataclass(slots=True, eq=False)
class Receipt:
    """A caller that waits to hear how a prompt fared."""

    prompt: QueuedPrompt
    future: asyncio.Future[Outcome]
    outwaits_stalls: bool


class Owner(Protocol):
    home: Home
    settings: LiveSettings
    terminal_settings: Settings
    clock: Clock

    def publish(self, session: "LiveSession", *, store: bool) -> None: ...


class LiveSession:
    def __init__(self, owner: Owner, record: Record) -> None:
        self.record = record
        self.trail = Trail(record.state)
        self.labels = Labels(record.labels, self.changed)
        self.lifetime = Lifetime(record, self.changed)
        self.foreground = Foreground(record, self)
        self.keyboard = Keyboard(record, self)
        # The callers that wait for the answer to a request, by its id.
        self.holders: dict[str, asyncio.Future[Answer]] = {}
        # What types the queued prompts, and who waits to hear how one fared.
        self.sender: Sender | None = None
        self.receipts: list[Receipt] = []
        self._owner, self._loop = owner, asyncio.get_running_loop()
        self._terminal: Terminal | None = None
        self._waiters: dict[asyncio.Future[None], Callable[[], object]] = {}
        self._screen_watcher = ScreenWatcher(self, self._before_looking)
        self._tick_timer: asyncio.TimerHandle | None = None
        self._ticks_at: float | None = None
        self._publishing: asyncio.Handle | None = None
        self._following: asyncio.Task[None] | None = None
        self._printed = asyncio.Event()
        self._unstored = False
        self.driver = self.harness.drive(self)
        if record.labels.muted_until > time.time():
            self.labels.watch_mute()

    @property
    def id(self) -> str:
        return self.record.id

    @property
    def state(self) -> SessionState:
        return self.record.state

    @property
    def harness(self) -> Harness:
        """The harness that has the terminal now."""
        return self._owner.settings.catalogue.get(self.record.foreground.guest or self.record.launch.harness)

    @property
    def launched_as(self) -> Harness:
        return self._owner.settings.catalogue.get(self.record.launch.harness)

    @property
    def is_a_persons_shell(self) -> bool:
        """Every other session is an agent."""
        return self.record.launch.by_person and self.launched_as.driver.is_shell

    @property
    def mark(self) -> int:
        """What the processes of its agent carry."""
        return marks.number(self._owner.home.tag, self.id)

    @property
    def pid(self) -> int | None:
        """The process that has the terminal now."""
        return self.foreground.job or (
            self.record.lifetime.process.pid if self.record.lifetime.process else None
        )

    @property
    def label(self) -> str:
        return self.harness.label or shlex.join(self.record.lifetime.args)

    @property
    def name(self) -> str:
        """What a command would call it."""
        return self.record.labels.name or self.id

    @property
    def title(self) -> str:
        """What its card calls it."""
        return rows.title(self.record, self.label)

    @property
    def is_busy(self) -> bool:
        state = self.state
        has_job = (
            self.foreground.job is not None
            and not self.record.foreground.guest
            and self.launched_as.driver.is_shell
        )
        return not state.exited and (has_job or state.in_turn or state.name in ("asks", "waiting"))

    @property
    def terminal(self) -> Terminal:
        self._terminal = self._terminal or Terminal(self.record, None, self._owner.terminal_settings, self)
        return self._terminal

    def keeper_note(self) -> dict[str, object]:
        """What the keeper holds with the program. Its protocol only grows, so `secrets` stays, empty."""
        mark = None if self.is_a_persons_shell else self.mark
        # The process that it is about to start has no pid yet.
        stored = to_stored(self.record) | {"process": None}
        return {"record": msgspec.to_builtins(stored), "secrets": {}, "mark": mark}

    def require_running(self) -> None:
        if self.state.exited:
            raise Refusal(
                "ended", f"“{self.title}” has ended.", hint=f"`callboard restore {self.id}` runs it again."
            )

    # Its life

    def begin_as(self, argv: list[str]) -> None:
        """A program with this command line takes the terminal, and what the last one said is void."""
        spec = self.harness.spec
        self.observe(ev.Replaced(has_rules=spec.has_rules, has_input_box=spec.input_box is not None))
        self.observe(ev.Learned(skips_approvals=self.harness.skips_approvals(argv)))

    def hand_over(self, argv: list[str]) -> None:
        """To the harness that the record now names as its guest, or back."""
        self._stop_following()
        self.record.memo = {}
        self.driver = self.harness.drive(self)
        self.begin_as(argv)
        self._following = in_background(self.driver.follow())

    def run(self, held: KeeperProgram) -> None:
        if self.record.lifetime.process is None:
            self.lifetime.note_process(held.pid)
        self._terminal = Terminal(self.record, held.pty, self._owner.terminal_settings, self)
        self._following = in_background(self.driver.follow())
        self.observe(ev.Tick())

    def end(self, exit_code: int | None) -> None:
        if self.terminal.pty:
            self.terminal.catch_up(LAST_WORDS_TIMEOUT)
        failed = exit_code and not self.record.lifetime.stopped
        has_replied = self.state.words_turn == self.state.turn > 0
        if failed or (self.terminal.pty and not self.state.has_rules and not has_replied):
            self.observe(ev.Learned(last_words=rules.last_lines(self.terminal.screen.lines())))
        self.terminal.end(exit_code)
        self.lifetime.note_exit()
        self._stop_following()
        self.observe(ev.Exited(code=exit_code))

    def discard(self) -> None:
        self._screen_watcher.cancel()
        self.labels.discard()
        for timer in (self._tick_timer, self._publishing):
            if timer:
                timer.cancel()
        if self._terminal:
            self._terminal.discard()

    def apply_settings(self) -> None:
        spec = self.driver.spec = self.harness.spec
        stall_after, has_box = (
            self._owner.settings.config.sessions.stall_minutes * 60,
            spec.input_box is not None,
        )
        self.state.configure(stall_after=stall_after, has_rules=spec.has_rules, has_input_box=has_box)

    def _stop_following(self) -> None:
        if self._following:
            self._following.cancel()

    # What others find out about it

    def warn(self, topic: str, message: str | None) -> None:
        if self.record.warnings.get(topic) == message:
            return
        if message is None:
            del self.record.warnings[topic]
        else:
            log.warning("Session %s: %s", self.id, message)
            self.record.warnings[topic] = message
        self.changed()

    def remember(self, key: str, value: str | None) -> None:
        """Keep a note in the record's memo. None removes it."""
        if self.record.memo.get(key) == value:
            return
        if value is None:
            del self.record.memo[key]
        else:
            self.record.memo[key] = value
        self.changed()

    def set_place(self, place: Place) -> None:
        self.record.place = place
        self.changed()

    def set_work(self, work: Work) -> None:
        self.record.work = work
        self.changed()

    # Evidence

    def observe(self, evidence: Evidence) -> None:
        state, now = self.state, self._owner.clock.now()
        before = (state.name, list(state.asks.open))
        self.trail.add(state, evidence, now)
        state.observe(evidence, now)
        self._schedule_tick(state.due)
        self._unstored |= not isinstance(evidence, ev.Looked | ev.Tick | ev.Typed)
        if (state.name, list(state.asks.open)) != before:
            if self._terminal:
                self._terminal.animation.forget()
            self.publish()
        else:
            self.publish_soon()

    def on_clock_jump(self, by: float) -> None:
        self._ticks_at = None
        for prompt in self.record.queue:
            prompt.move_times(by)
        self.observe(ev.ClockJumped(by=by))
        self.labels.watch_mute()

    def changed(self) -> None:
        """Something in the record changed that is not evidence."""
        self._unstored = True
        self.publish_soon()

    def publish(self) -> None:
        if self._publishing:
            self._publishing.cancel()
        store, self._unstored, self._publishing = self._unstored, False, None
        self._owner.publish(self, store=store)
        self._wake(self._waiters)

    def _wake(self, waiters: Iterable[asyncio.Future[None]]) -> None:
        for waiter in list(waiters):
            if not waiter.done() and self._waiters[waiter]():
                waiter.set_result(None)

    async def until(
        self, condition: Callable[[], object], timeout: float | None, *, at_output: bool = False
    ) -> bool:
        """Whether it held in time. It is tested at every change, so a passing state is not missed.

        With `at_output`, it is also tested after the program has printed.
        """
        if condition():
            return True
        waiter = self._loop.create_future()
        self._waiters[waiter] = condition
        if at_output:
            self._screen_watcher.waiters.add(waiter)
            self.terminal.animation.forget()
        try:
            await asyncio.wait([waiter], timeout=timeout)
            return waiter.done()
        finally:
            del self._waiters[waiter]
            self._screen_watcher.waiters.discard(waiter)

    async def next_output(self) -> None:
        """Returns once the program has printed since the last call, a few times a second at most."""
        await self._printed.wait()
        self._printed.clear()

    def look(self) -> Looked:
        """Read the screen as it is this instant."""
        if self.terminal.pty:
            self.terminal.catch_up()
            self._screen_watcher.look()
        return self.state.look

    async def look_before_typing(self) -> None:
        """As `look`, but it never settles for the last whole frame while another is being drawn."""
        self.look()
        while self._screen_watcher.is_mid_frame and self.state.has_rules and not self.state.exited:
            await asyncio.sleep(0.005)
            self.look()

    def publish_soon(self) -> None:
        self._publishing = self._publishing or self._loop.call_soon(self.publish)

    def _schedule_tick(self, due: float | None) -> None:
        # A tick that comes too early only schedules the next.
        if due is not None and (self._ticks_at is None or due < self._ticks_at):
            if self._tick_timer:
                self._tick_timer.cancel()
            self._ticks_at, self._tick_timer = due, self._loop.call_later(due - time.time(), self._tick)

    def _tick(self) -> None:
        self._ticks_at = self._tick_timer = None
        self.look()
        self.observe(ev.Tick())

    def _before_looking(self) -> None:
        self._printed.set()
        self._wake(self._screen_watcher.waiters)
        self.foreground.update(self.terminal.pty, self._owner.settings.catalogue)

    # What the terminal tells us

    def on_output(self, reports: list[bytes]) -> None:
        if reports:
            self.foreground.update(self.terminal.pty, self._owner.settings.catalogue)
            self.foreground.note_report()
            self.changed()
        for body in reports[:-1]:
            self._take_report(body)
        # Stored with the last report's effect, so that a replay neither skips nor repeats it.
        self.record.terminal.tracked_to = self.terminal.journaled.received
        for body in reports[-1:]:
            self._take_report(body)
        self.keyboard.on_output()
        self._screen_watcher.look_soon()

    def _take_report(self, body: bytes) -> None:
        try:
            report = status_report.parse(body)
        except ValueError as error:
            log.warning("Session %s: dropped a status report, because %s.", self.id, error)
        else:
            self.driver.on_report(report)

    def take_report(self, report: status_report.Report, pid: int | None) -> None:
        """The report came by a verb, from this process."""
        self.foreground.note_report(pid)
        self.driver.on_report(report)

    def on_keys(self, data: bytes) -> None:
        state = self.state
        if state.unseen and keys.is_typing(data):
            self.observe(ev.Seen())
        if not keys.could_answer(data):
            return
        is_click = keys.is_mouse(data)
        for prompt in self.record.queue:
            prompt.forget_dialog()
            if not (is_click or state.look.dialog):
                prompt.touch()
        if not is_click:
            self.warn("answer", None)
        if state.name != "asks":
            self.note_keys()
        if state.asks.open or state.in_turn:
            self.observe(ev.Typed(cancels=keys.cancels(data), is_click=is_click))

    def note_keys(self) -> None:
        """The person has pressed a key or given a command, either of which may open a picker."""
        self._screen_watcher.note_keys()

    def on_resize(self, cols: int, rows: int) -> None:
        self.record.terminal.cols, self.record.terminal.rows = cols, rows
        self.changed()

    async def press(self, keys: str) -> None:
        """Press these usual keys, or those that the user's key settings put in their place."""
        await self.keyboard.press(self.driver.as_bound(keys))
