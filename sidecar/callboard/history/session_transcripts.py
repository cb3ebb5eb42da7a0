"""Keeps each session's row up with its transcript."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from os.path import normcase
from sqlite3 import Connection
from typing import Any

import psutil
from msgspec import structs

from callboard.core.evidence import Learned
from callboard.core.text import readable
from callboard.core.work import Work
from callboard.errors import Refusal
from callboard.harnesses.base import COST_IN, NEW_CONVERSATION
from callboard.harnesses.reading import readers
from callboard.history import finding, summary
from callboard.history.finding import Indexed
from callboard.history.selection import Selection
from callboard.sessions.accounts import Accounts
from callboard.sessions.session import LiveSession
from callboard.sessions.session_list import Published, Removed, SessionList
from callboard.sessions.tasks import in_background
from callboard.system import trees

# Seconds for which a transcript may lag the end of its turn.
LAG = 2
# In a session's memo: the harness tells it nothing, so its transcript speaks for it. It holds the time of
# the last reply that we passed on.
FOUND = "found_in_history"


@dataclass(slots=True)
class Followed:
    """What was last seen of a session."""

    conversation: str | None = None
    # With its guest, and whether it is in a turn and is heard. The transcript is read again when any changes.
    run: tuple[float, str | None, bool, bool] | None = None
    unseen: bool = False
    turn: int = 0
    # Its conversation was written to after this time, if it has had a turn.
    turn_began_at: float = 0
    refreshed: asyncio.Event = field(default_factory=asyncio.Event)


class SessionTranscripts:
    def __init__(
        self, sessions: SessionList, accounts: Accounts, query: Callable[..., Awaitable[Any]]
    ) -> None:
        self._sessions, self._accounts, self._query = sessions, accounts, query
        self._followed: dict[str, Followed] = {}
        # Sessions are refreshed one at a time, so that hundreds of them don't take every thread.
        self._stale: dict[str, None] = {}
        self._refreshing: asyncio.Task[None] | None = None

    def start(self) -> None:
        self._sessions.listen(Published, lambda event: self._on_publish(event.session))
        self._sessions.listen(Removed, lambda event: self._followed.pop(event.session.id, None))
        for session in self._sessions.values():
            self._on_publish(session)

    def refresh(self, conversations: list[str]) -> None:
        changed = set(conversations)
        for session_id, followed in self._followed.items():
            if followed.conversation in changed:
                self._refresh_soon(session_id)

    async def wait_for_turn_end(self, session: LiveSession, found: Indexed | None) -> bool:
        """If the transcript lacks the end of a turn that has just ended, wait for more of it."""
        state, followed = session.state, self._followed.get(session.id)
        left = state.since + LAG - time.time()
        if left <= 0 or state.in_turn or not (followed and state.turn and session.harness.id in readers()):
            return False
        said = readable(state.facts.last_words).strip()[:100]
        if found and not found.conversation.in_turn and said in found.conversation.last_words:
            return False
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(left):
                await followed.refreshed.wait()
        return True

    async def offer(self, found: Indexed) -> None:
        """Give a conversation to its session, if that is a harness that someone typed into a shell."""
        conversation = found.conversation
        unreported = [
            session
            for session in self._sessions.live()
            if session.harness.id == conversation.harness
            and not conversation.session_id
            and _has_no_hooks(session)
        ]
        named = [
            s
            for s in unreported
            if not readers()[s.harness.id].open_in
            and not (s.state.facts.conversation_id and FOUND not in s.record.memo)
            and normcase(s.record.cwd) == normcase(conversation.cwd)
            and _has_title(s, found.notes.title)
        ]
        for session in unreported:
            if await self._open_conversation(session) == conversation.id or (
                named == [session] and await self._with_its_title(session) == [conversation.id]
            ):
                if _has_no_hooks(session):
                    assign(session, conversation.id)
                conversation.session_id = session.id

    async def _with_its_title(self, session: LiveSession) -> list[str]:
        """The conversations that could be its own. A title is no proof while another has it too."""
        since = max(self._followed[session.id].turn_began_at, session.record.launch.started_at)
        recent, _ = await self._query(
            finding.matching, [], Selection(cwd=session.record.cwd, since=since), 1000
        )
        taken = {each.state.facts.conversation_id for each in self._sessions.live() if each is not session}
        return [
            each.conversation.id
            for each in recent
            if each.conversation.harness == session.harness.id
            and each.conversation.id not in taken
            and _has_title(session, each.notes.title)
        ]

    def _on_publish(self, session: LiveSession) -> None:
        record, state = session.record, session.state
        followed = self._followed.setdefault(session.id, Followed(unseen=state.unseen, turn=state.turn))
        if followed.unseen and not state.unseen:
            looks = [*record.work.looks[-1:], datetime.now(UTC)]
            session.set_work(structs.replace(record.work, looks=looks))
        conversation = state.facts.conversation_id
        run = (record.launch.started_at, record.foreground.guest, state.in_turn, state.heard)
        if state.heard:
            session.remember(FOUND, None)
        if followed.conversation not in (None, conversation):
            session.set_work(Work())
        if followed.turn != state.turn:
            followed.turn, followed.turn_began_at = state.turn, time.time() - LAG if state.in_turn else 0
        if (followed.conversation, followed.run) != (conversation, run):
            self._refresh_soon(session.id)
        followed.conversation, followed.run, followed.unseen = conversation, run, state.unseen

    def _refresh_soon(self, session_id: str) -> None:
        if (session := self._sessions.get(session_id)) and session.harness.id in readers():
            self._stale[session_id] = None
            if self._refreshing is None or self._refreshing.done():
                self._refreshing = in_background(self._refresh_all())

    async def _refresh_all(self) -> None:
        while self._stale:
            del self._stale[session_id := next(iter(self._stale))]
            if session := self._sessions.get(session_id):
                with contextlib.suppress(Refusal):
                    await self._refresh(session)

    async def _refresh(self, session: LiveSession) -> None:
        if session.record.foreground.guest or _has_no_hooks(session):
            opened = await self._open_conversation(session)
            # A hook may have spoken meanwhile.
            if opened and _has_no_hooks(session):
                assign(session, opened)
        if not (conversation := session.state.facts.conversation_id):
            return
        read = await self._query(_read, conversation, session.harness.id, session.record.launch.started_at)
        followed = self._followed.get(session.id)
        if not (read and followed and conversation == session.state.facts.conversation_id):
            return
        found, work, cost = read
        if _has_no_hooks(session) and FOUND not in session.record.memo:
            session.remember(FOUND, _reported_until(session, found))
        if cost and session.record.budget:
            session.remember(COST_IN + conversation, str(cost))
        work.looks = session.record.work.looks
        if work != session.record.work:
            session.set_work(work)
        _fill_in(session, found)
        followed.refreshed.set()
        followed.refreshed.clear()

    async def _open_conversation(self, session: LiveSession) -> str | None:
        """What its harness lists as open. A shell can give it any account, which history then takes in."""
        accounts, harness = self._accounts, session.harness
        if session.state.exited or not (pid := session.pid):
            return None
        try:
            env = await asyncio.to_thread(lambda: trees.environment(psutil.Process(pid)))
        except psutil.Error:
            return None
        account = accounts.chosen_by(harness, env, session.record.cwd)
        if not account or harness.id not in readers():
            return None
        accounts.note_used(account)
        open_in = readers()[harness.id].open_in
        return await asyncio.to_thread(open_in, accounts.files_of(account), pid) if open_in else None


def _read(
    database: Connection, conversation: str, harness: str, started_at: float
) -> tuple[Indexed, Work, float | None] | None:
    if not (found := finding.by_id(database, conversation, harness, is_whole=True)):
        return None
    return found, summary.work(database, found), summary.cost_since(database, found, started_at)


def _has_no_hooks(session: LiveSession) -> bool:
    """Whether it has failed to report its conversation, which working hooks would have done by now."""
    record, state = session.record, session.state
    if (
        state.exited
        or state.heard
        or not session.driver.reports_details
        or not (record.foreground.guest or state.turn)
    ):
        return False
    return FOUND in record.memo or state.is_unheard or not state.facts.conversation_id


def _reported_until(session: LiveSession, found: Indexed) -> str:
    """A transcript that still ends in the words that we have may lack the turn that went unheard."""
    has_them = readable(session.state.facts.last_words).strip()[:100] == found.notes.last_words[:100]
    return str(found.notes.updated_at) if has_them else ""


def _has_title(session: LiveSession, title: str) -> bool:
    """A window's title may be cut short."""
    topic = session.state.look.topic
    start = topic.removesuffix("...").removesuffix("…")
    return bool(start) and (title == topic or (start != topic and title.startswith(start)))


def assign(session: LiveSession, conversation: str) -> None:
    """Gives a session the conversation that we found. Without hooks, the transcript then fills its row."""
    if conversation != session.state.facts.conversation_id:
        if _has_no_hooks(session):
            session.remember(FOUND, "")
            if session.state.facts.conversation_id:
                session.observe(NEW_CONVERSATION)
        session.observe(Learned(conversation_id=conversation))


def _fill_in(session: LiveSession, found: Indexed) -> None:
    """What live signals say is fresher, so the transcript only fills what they have left empty."""
    notes, state = found.notes, session.state
    known: dict[str, Any] = {"title": notes.title, "model": notes.model, "checklist": notes.checklist}
    if not state.in_turn or notes.in_turn:
        known["request"] = notes.request
    if not state.in_turn and not notes.in_turn:
        known["last_words"] = notes.last_words
    is_only_channel = FOUND in session.record.memo
    if is_only_channel:
        known["resumable"] = True
    news = {
        name: value
        for name, value in known.items()
        if value and value != (old := getattr(state.facts, name)) and (is_only_channel or not old)
    }
    if is_only_channel and "last_words" in known and session.record.memo[FOUND] != str(notes.updated_at):
        # A new turn can end in the same words, and `send --wait` waits for them.
        session.remember(FOUND, str(notes.updated_at))
        news["last_words"] = notes.last_words
    if news:
        session.observe(Learned(**news))
