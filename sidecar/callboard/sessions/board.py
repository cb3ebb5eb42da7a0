"""The board adds, stores, publishes and removes this machine's sessions, and holds what they share."""

import asyncio
import contextlib
import logging
import secrets
import shutil
import socket
import time

import msgspec

from callboard.core import evidence as ev
from callboard.core import rows
from callboard.core.feed import Feed
from callboard.core.listeners import Listeners
from callboard.core.model import Ask, Session
from callboard.errors import Refusal
from callboard.sessions import pruning, stopping
from callboard.sessions.accounts import Accounts
from callboard.sessions.clock import Clock
from callboard.sessions.notices import Notices
from callboard.sessions.second_start import SecondStart
from callboard.sessions.session import LiveSession
from callboard.sessions.session_list import Added, Published, Removed, SessionList
from callboard.sessions.settings import LastGood, LiveSettings
from callboard.sessions.tasks import in_background
from callboard.sessions.windows import Windows
from callboard.store import preferences
from callboard.store.database import Store, StoreError
from callboard.system.home import Home
from callboard.terminal.journaled_screen import DISK_RETRY
from callboard.terminal.keeper_client import KeeperClient, KeeperProgram
from callboard.terminal.screen import Theme, default_engine
from callboard.terminal.settings import Settings

log = logging.getLogger(__name__)

SILENT = "Its events or hooks are silent, so only its screen and its transcript are read."


class Board:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.host = socket.gethostname().split(".")[0]
        self.sessions = SessionList(self.host)
        self.feed = Feed(secrets.token_hex(8))
        # These are no listeners: they change a record before it is published, or an environment before use.
        self.record_steps: Listeners[[LiveSession]] = Listeners()
        self.environment_steps: Listeners[[LiveSession, dict[str, str]]] = Listeners()
        # For those that this sidecar has started.
        self.second_starts: dict[str, SecondStart] = {}
        self._unsaved: set[LiveSession] = set()
        self._looking = asyncio.Lock()
        self.clock = Clock(self._on_clock_jump)
        self.store = Store(home.database)
        self.keeper = KeeperClient(home, self._on_exit)
        last_good = preferences.recall(self.store, "config", LastGood, LastGood())
        self.settings = LiveSettings(home.config, self._apply_settings, last_good)
        self.accounts = Accounts(self.store, self.settings)
        theme = msgspec.json.decode(self.store.preference("theme") or b"{}", type=Theme)
        scrollback = self.settings.config.sessions.scrollback
        self.terminal_settings = Settings(home.journals, home.fault_log, default_engine(), scrollback, theme)
        self.windows = Windows()
        muted_until = self.store.preference("muted_until") or 0
        self.notices = Notices(self.sessions, self.settings, self.windows, muted_until)
        self._apply_settings()
        self.settings.refresh()

    # Publishing

    def _drafts(self, session: LiveSession) -> tuple[Session, list[Ask]]:
        record, state = session.record, session.state
        # A harness that knows why it is not heard has said so itself.
        is_explained = record.foreground.guest or record.warnings.keys() & {"launch", "events"}
        silent = session.driver.reports_details and state.is_unheard and not is_explained
        context = rows.Context(
            host=self.host,
            label=session.label,
            mark=session.harness.spec.mark,
            argv=[record.launch.harness, *record.lifetime.args]
            if record.launch.harness
            else record.lifetime.args,
            busy=session.is_busy,
            muted=record.labels.muted_until > time.time(),
            stops_at=session.lifetime.stops_at,
            warnings=[SILENT] if silent and not state.exited else [],
            windows=self.windows.showing(record.id),
        )
        asks = [
            rows.ask_row(record.id, ask, session.driver.spec.permission_choices)
            for ask in state.asks.open.values()
        ]
        return rows.session_row(record, context), asks

    def row(self, session: LiveSession) -> Session:
        return self.feed.local.finished(*self._drafts(session))

    def publish(self, session: LiveSession, *, store: bool) -> None:
        """Store first, so that nobody hears of what a crash would undo."""
        if self.sessions.get(session.id) is not session:
            return
        self.record_steps.tell(session)
        draft, asks = self._drafts(session)
        if store:
            self._save(session)
        save = (lambda: None) if store else (lambda: self._save(session))
        row = self.feed.local.put(draft, asks, session.state.asks.resolutions, before_telling=save)
        self.sessions.tell(Published(session, row, asks))

    def _save(self, session: LiveSession) -> None:
        try:
            self.store.save(session.record)
        except StoreError as error:
            session.warn("store", f"Its state is not being saved: {error}.")
            if not self._unsaved:
                asyncio.get_running_loop().call_later(DISK_RETRY, self._save_again)
            self._unsaved.add(session)
        else:
            session.warn("store", None)
            # While it is being restored, what the keeper holds under this id is its next run.
            if session.state.exited and session.id not in self.sessions.launching:
                self.keeper.release(session.id)

    def _save_again(self) -> None:
        unsaved, self._unsaved = self._unsaved, set()
        for session in unsaved:
            self.publish(session, store=True)

    # Preferences

    def mute_all(self, until: float) -> None:
        self.notices.muted_until = until
        self.store.prefer("muted_until", until)

    def set_theme(self, theme: Theme) -> None:
        """For terminals that no viewer has told their colours yet."""
        if theme != self.terminal_settings.theme:
            self.terminal_settings.theme = theme
            self.store.prefer("theme", msgspec.json.encode(theme))

    def _apply_settings(self) -> None:
        preferences.remember(self.store, "config", self.settings.last_good)
        self.terminal_settings.scrollback = self.settings.config.sessions.scrollback
        self.terminal_settings.unload_after = self.settings.config.sessions.stow_minutes * 60
        self.keeper.console = self.settings.config.sessions.windows_console
        for session in self.sessions.live():
            has_new_rules = session.driver.spec != session.harness.spec
            session.apply_settings()
            if has_new_rules:
                in_background(self._look_in_turn(session))
            session.observe(ev.Tick())

    async def _look_in_turn(self, session: LiveSession) -> None:
        """It may have to load the screen, so hundreds must not be looked at in one turn of the loop."""
        async with self._looking:
            session.look()
            await asyncio.sleep(0)

    def _on_clock_jump(self, by: float) -> None:
        # Ended ones too, or the next to end would pass for the oldest, and be pruned first.
        for session in list(self.sessions.values()):
            session.on_clock_jump(by)

    # Coming and going

    def add(self, session: LiveSession, held: KeeperProgram) -> None:
        if earlier := self.sessions.get(session.id):
            earlier.discard()
        self.sessions[session.id] = session
        self.sessions.tell(Added(session))
        session.run(held)
        if held.exit_code is not None:
            self._on_exit(session.id, held.exit_code)
        session.publish()

    def remove(self, session: LiveSession) -> None:
        try:
            self.store.forget(session.id)
        except StoreError as error:
            raise Refusal("store_failed", f"The session could not be forgotten: {error}.") from None
        del self.sessions[session.id]
        session.discard()
        self.keeper.release(session.id)
        shutil.rmtree(self.home.journals / session.id, ignore_errors=True)
        self.feed.local.remove(session.id)
        self.sessions.tell(Removed(session))

    async def clear_away(self, session: LiveSession) -> None:
        await stopping.stop(session)
        if session.id in self.sessions:
            self.remove(session)

    def prune(self) -> None:
        self.settings.refresh()
        if retention := self.settings.retention:
            records = (
                each.record for each in self.sessions.values() if each.id not in self.sessions.launching
            )
            for record in pruning.overdue(records, retention):
                with contextlib.suppress(Refusal):
                    self.remove(self.sessions[record.id])

    def _on_exit(self, session_id: str, exit_code: int | None) -> None:
        session = self.sessions.get(session_id)
        again = self.second_starts.get(session_id)
        if session and not session.state.exited and not (again and again.begin_if_refused(exit_code)):
            self.second_starts.pop(session_id, None)
            session.end(exit_code)
            asyncio.get_running_loop().call_later(1, self.prune)

    def save_all(self) -> None:
        for session in self.sessions.live():
            session.terminal.journaled.leave()
            self._save(session)
        self.keeper.flush()
        self.store.close()
