"""Keeps the chips and the `review` ask true for sessions with a pull request, with no tab open."""

import asyncio
from collections.abc import Awaitable, Callable

from callboard.sessions.session import LiveSession
from callboard.sessions.session_list import Published, Removed, SessionList
from callboard.sessions.tasks import in_background
from callboard.sessions.windows import Windows
from callboard.trackers import session_pulls
from callboard.trackers.cached_list import READ_EVERY

# Reads a session's repository if that is due, and gives the seconds until it is if not.
Read = Callable[[LiveSession], Awaitable[float]]


class Polling:
    def __init__(self, sessions: SessionList, windows: Windows, read: Read) -> None:
        self._sessions, self._windows, self._read = sessions, windows, read
        self._last_seen: dict[str, object] = {}
        self._tasks: dict[str, asyncio.Task[None]] = {}
        # Those that have finished a turn, or made a pull request, since the last reading.
        self._due: set[str] = set()
        sessions.listen(Published, self._notice)
        sessions.listen(Removed, lambda event: self._last_seen.pop(event.session.id, None))

    def _notice(self, event: Published) -> None:
        session = event.session
        session_pulls.withdraw_reviews(session)
        place, made = session.record.place, session_pulls.made_by(session)
        seen = (session.state.turn, session.state.name == "idle", made)
        is_news = self._last_seen.setdefault(session.id, seen) != seen
        self._last_seen[session.id] = seen
        if session.state.exited or not place.repository:
            return
        has_open = any(each.is_open for each in place.pull_requests)
        has_unread = bool(made - {each.url for each in place.pull_requests})
        if is_news and (has_unread or (has_open and session.state.name == "idle")):
            self._due.add(session.id)
        if (has_open or session.id in self._due) and session.id not in self._tasks:
            self._tasks[session.id] = in_background(self._follow(session.id))

    async def _follow(self, session_id: str) -> None:
        try:
            while (session := self._sessions.get(session_id)) and not session.state.exited:
                links = [each for each in session.record.place.pull_requests if each.is_open]
                if not links and session_id not in self._due:
                    return
                is_undecided = any(each.verdict == "checks-running" and not each.stale for each in links)
                pause: float = READ_EVERY
                if session_id in self._due or is_undecided or self._windows.last_used():
                    was_due = session_id in self._due
                    self._due.discard(session_id)
                    if (due_in := await self._read(session)) > 0:
                        pause = due_in
                        self._due.update([session_id] * was_due)
                await asyncio.sleep(pause)
        finally:
            del self._tasks[session_id]
            self._due.discard(session_id)
