"""All sessions of this machine, and the feed that tells of them."""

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
from callboard.core.asks import stale_ask
from callboard.core.feed import Feed
from callboard.core.listeners import Listeners, guarded
from callboard.core.model import Ask, Session
from callboard.core.record import Record
from callboard.errors import Refusal, unknown_session
from callboard.sessions import answering, prompt_queue, pruning, stopping
from callboard.sessions.accounts import Accounts
from callboard.sessions.clock import Clock
from callboard.sessions.notices import Notices
from callboard.sessions.second_start import SecondStart
from callboard.sessions.session import LiveSession
from callboard.sessions.settings import LastGood, LiveSettings
from callboard.sessions.tasks import in_background
from callboard.sessions.windows import Windows
from callboard.store import preferences
from callboard.store.database import Store, StoreError
from callboard.system.home import Home
from callboard.terminal.keeper_link import Held, KeeperLink
from callboard.terminal.kept import DISK_RETRY
from callboard.terminal.screen import Theme, default_engine
from callboard.terminal.settings import Settings

log = logging.getLogger(__name__)

# Seconds that a held hook has to come back after a restart.
HOLDER_TIMEOUT = 10
SILENT = "Its events or hooks are silent, so only its screen and its transcript are read."


class Board:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.host = socket.gethostname().split(".")[0]
        self.sessions: dict[str, LiveSession] = {}
        # Those that are being launched, and so are not on the feed yet.
        self.launching: dict[str, LiveSession] = {}
        self.feed = Feed(secrets.token_hex(8))
        # May complete a session's record just before its row is made.
        self.before_publish: Listeners[[LiveSession]] = Listeners()
        # Told after a session is published, also when its row is the same, and after it is forgotten.
        self.on_publish: Listeners[[LiveSession]] = Listeners()
        self.on_remove: Listeners[[LiveSession]] = Listeners()
        # Told of the environment that a session is about to get, which they may change.
        self.on_launch: Listeners[[LiveSession, dict[str, str]]] = Listeners()
        # For those that this sidecar has started.
        self.second_starts: dict[str, SecondStart] = {}
        self._unsaved: set[LiveSession] = set()
        self._looking = asyncio.Lock()
        self.clock = Clock(self._on_clock_jump)
        self.store = Store(home.database)
        self.keeper = KeeperLink(home, self._on_exit)
        last_good = preferences.recall(self.store, "config", LastGood, LastGood())
        self.settings = LiveSettings(home.config, self._apply_settings, last_good)
        self.accounts = Accounts(self.store, self.settings)
        theme = msgspec.json.decode(self.store.preference("theme") or b"{}", type=Theme)
        scrollback = self.settings.config.sessions.scrollback
        self.terminal_settings = Settings(home.journals, home.fault_log, default_engine(), scrollback, theme)
        self.windows = Windows()
        self.notices = Notices(self.settings, self.windows, self.store.preference("muted_until") or 0)
        self._apply_settings()
        self.settings.refresh()

    # Finding

    def live(self) -> list[LiveSession]:
        return [session for session in self.sessions.values() if not session.state.exited]

    def find(self, reference: str) -> LiveSession:
        """By id, name or the start of an id. What could mean two sessions means none."""
        name = reference.removeprefix(f"{self.host}:")
        if name in self.sessions:
            return self.sessions[name]
        named = [each for each in self.sessions.values() if each.record.name in (name, reference)]
        found = (
            [each for each in named if not each.state.exited]
            or named
            or [each for each in self.sessions.values() if name and each.id.startswith(name)]
        )
        if not found:
            raise unknown_session(f"There is no session {reference!r}.")
        if len(found) > 1:
            ids = ", ".join(session.id for session in found[:5])
            raise Refusal(
                "ambiguous_session", f"{reference!r} fits several sessions ({ids}). Give a whole id."
            )
        return found[0]

    def find_ask(self, key: str) -> LiveSession:
        session = self.sessions.get(key.partition("-")[0])
        if session is None or key not in session.state.asks.open:
            raise stale_ask(key)
        return session

    # Telling

    def _drafts(self, session: LiveSession) -> tuple[Session, list[Ask]]:
        record, state = session.record, session.state
        # A harness that knows why it is not heard has said so itself.
        is_explained = record.guest or record.warnings.keys() & {"launch", "events"}
        silent = session.driver.reports_details and state.is_unheard and not is_explained
        context = rows.Context(
            host=self.host,
            label=session.label,
            mark=session.harness.spec.mark,
            argv=[record.harness, *record.args] if record.harness else record.args,
            busy=session.is_busy,
            muted=record.muted_until > time.time(),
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
        self.before_publish.tell(session)
        draft, asks = self._drafts(session)
        if store:
            self._save(session)
        save = (lambda: None) if store else (lambda: self._save(session))
        row = self.feed.local.put(draft, asks, session.state.asks.resolutions, before_telling=save)
        guarded(self.notices.consider, session, row, asks)
        guarded(prompt_queue.send_queued, session)
        if self.settings.config.sessions.continue_at_reset:
            guarded(answering.continue_at_reset, session, self.store)
        self.on_publish.tell(session)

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
            if session.state.exited and session.id not in self.launching:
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
        self.terminal_settings.stow_after = self.settings.config.sessions.stow_minutes * 60
        self.keeper.console = self.settings.config.sessions.windows_console
        for session in self.live():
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

    def add(self, session: LiveSession, held: Held) -> None:
        if earlier := self.sessions.get(session.id):
            earlier.discard()
        self.sessions[session.id] = session
        self.notices.skip_the_past(session)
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
        self.notices.forget(session)
        shutil.rmtree(self.home.journals / session.id, ignore_errors=True)
        self.feed.local.remove(session.id)
        self.on_remove.tell(session)

    async def clear_away(self, session: LiveSession) -> None:
        await stopping.stop(session)
        if session.id in self.sessions:
            self.remove(session)

    def prune(self) -> None:
        self.settings.refresh()
        if retention := self.settings.retention:
            records = (each.record for each in self.sessions.values() if each.id not in self.launching)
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

    # After a restart

    def load(self) -> None:
        self.keeper.adopt()
        records = {record.id: record for record in self.store.sessions()}
        for held in self.keeper.held.values():
            # The keeper's copy stands in for a record that was never stored, or was lost with the database.
            launched = msgspec.convert(held.note["record"], Record)
            if held.id not in records or records[held.id].started_at != launched.started_at:
                records[held.id] = launched
        for record in records.values():
            self._load_session(record)
        self.prune()
        for session in self.sessions.values():
            if session.record.temporary:
                in_background(self.clear_away(session))

    def _load_session(self, record: Record) -> None:
        record.state.asks.key_prefix = new_key_prefix(record.id)
        # The clock may have been set back while there was no sidecar.
        record.state.since = min(record.state.since, time.time())
        session = LiveSession(self, record)
        for key in list(record.answer_texts):
            answering.keep_text(session, key)
        prompt_queue.lose_callers(record)
        held = self.keeper.held.get(record.id)
        if held is None or record.state.exited:
            self.sessions[record.id] = session
            self.notices.skip_the_past(session)
            if not record.state.exited:
                session.lifetime.note_interrupted()
                session.end(None)
            session.publish()
            return
        session.apply_settings()
        for ask in list(record.state.asks.open.values()):
            if ask.answering or self.store.was_attempted(ask.key):
                session.observe(ev.Closed(key=ask.key, resolution="unconfirmed"))
            elif ask.held:
                asyncio.get_running_loop().call_later(
                    HOLDER_TIMEOUT, _drop_if_abandoned, session, ask.request_id
                )
        self.add(session, held)

    async def rebuild_screens(self) -> None:
        """What a program said while there was no sidecar is in its journal. Clients needn't wait for it."""
        for session in self.live():
            session.look()
            await asyncio.sleep(0)

    def save_all(self) -> None:
        for session in self.live():
            session.terminal.kept.leave()
            self._save(session)
        self.keeper.flush()
        self.store.close()


def new_key_prefix(session_id: str) -> str:
    """New for each run, so that no key comes twice even if its counter was never stored."""
    return f"{session_id}-{secrets.token_hex(3)}"


def _drop_if_abandoned(session: LiveSession, request_id: str) -> None:
    if request_id not in session.holders:
        session.observe(ev.AskWithdrawn(id=request_id))
