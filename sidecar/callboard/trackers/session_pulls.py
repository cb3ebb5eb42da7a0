"""Which sessions a pull request belongs to: their chips, the `review` ask, and the recap's credit."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import Literal, Protocol

from msgspec import structs

from callboard.core import evidence as ev
from callboard.core.place import PullLink
from callboard.core.standard_asks import DISMISS
from callboard.sessions.session import LiveSession
from callboard.sessions.session_list import Published, Removed, SessionList
from callboard.sessions.tasks import in_background
from callboard.sessions.windows import Windows
from callboard.store.database import RecentValues, Store
from callboard.trackers.cached_list import READ_EVERY
from callboard.trackers.pulls import PullRequest
from callboard.trackers.remotes import Repository

MOST_PULLS = 5
MOST_MAKERS = 1000
_REQUEST = "review:"


class Timeline(Protocol):
    def note(self, kind: Literal["merged"], text: str, *, session: str | None = None, url: str) -> None: ...


class SessionPulls:
    def __init__(self, sessions: SessionList, store: Store, timeline: Timeline) -> None:
        self._sessions, self._timeline = sessions, timeline
        # By URL, the session that made it, which may be gone by the merge. Empty once that is counted.
        self._makers = RecentValues(store, "pulls", MOST_MAKERS)

    def sessions_on(self, url: str) -> list[LiveSession]:
        found = [each for each in self._sessions.values() if url in _urls(each.record.place.pull_requests)]
        maker = self._makers.get(url)
        return sorted(found, key=lambda each: (each.id != maker, each.record.launch.started_at))

    def take(
        self,
        repository: Repository,
        sessions: Iterable[LiveSession],
        pulls: list[PullRequest],
        *,
        stale: bool,
    ) -> None:
        """`sessions` are those in a checkout of this repository."""
        makers = self._makers
        for session in sorted(sessions, key=lambda each: each.record.launch.started_at):
            own = [pull for pull in pulls if _is_its_own(session, repository, pull)]
            for pull in own:
                maker = makers.get(pull.url)
                has_made_it = pull.url in made_by(session) and maker != ""
                if has_made_it or (
                    maker is None and pull.created_at.timestamp() >= int(session.record.launch.started_at)
                ):
                    makers.set(pull.url, session.id)
            link(session, own, stale=stale)
        for pull in pulls:
            if pull.verdict == "merged" and (maker := makers.get(pull.url)):
                self._timeline.note("merged", f"#{pull.number} {pull.title}", session=maker, url=pull.url)
                makers.set(pull.url, "")

    def ask_for_reviews(self, pulls: list[PullRequest], read_at: float) -> None:
        """One session asks for each that is ready. A verdict from before its last turn may be outdated."""
        for pull in pulls:
            if pull.verdict != "ready":
                continue
            sessions = [each for each in self.sessions_on(pull.url) if not each.state.exited]
            links = [each for s in sessions for each in s.record.place.pull_requests if each.url == pull.url]
            if any(each.asked for each in links) or any(each.is_busy for each in sessions):
                continue
            rested = (each for each in sessions if each.state.name == "idle" and each.state.since <= read_at)
            if session := next(rested, None):
                _mark(session, pull.url, asked=True)
                text = f"#{pull.number} is ready to merge: {pull.title}"
                content = ev.AskContent(kind="review", text=text, choices=[DISMISS], ours=True)
                session.observe(ev.AskRequested(id=_REQUEST + pull.url, content=content, shown=False))


def link(session: LiveSession, pulls: list[PullRequest], *, stale: bool) -> None:
    """Ties pull requests to a session. An open one that it had, and that is not among these, is stale."""
    place = session.record.place
    links = {each.url: structs.replace(each, stale=each.is_open) for each in place.pull_requests}
    for pull in pulls:
        old = links.get(pull.url)
        links[pull.url] = PullLink(
            url=pull.url,
            number=pull.number,
            title=pull.title,
            head=pull.head,
            verdict=pull.verdict,
            stale=stale and pull.is_open,
            asked=bool(old and old.asked and (old.head, old.verdict) == (pull.head, pull.verdict)),
        )
    latest = sorted(links.values(), key=lambda each: (not each.is_open, -each.number))[:MOST_PULLS]
    if latest != place.pull_requests:
        session.set_place(structs.replace(place, pull_requests=latest))


def withdraw_reviews(session: LiveSession) -> None:
    """Closes the `review` asks that are no longer true. Unlike a dismissed one, they may come again."""
    for ask in session.state.asks.of("request"):
        if not ask.request_id.startswith(_REQUEST) or ask.answering:
            continue
        url = ask.request_id.removeprefix(_REQUEST)
        holds = any(
            each.url == url and each.asked and not each.stale for each in session.record.place.pull_requests
        )
        if not (holds and session.state.name == "idle"):
            _mark(session, url, asked=False)
            session.observe(ev.AskWithdrawn(id=ask.request_id))


def made_by(session: LiveSession) -> set[str]:
    return {each.url for each in session.record.work.made if each.kind == "pull-request" and each.url}


def _is_its_own(session: LiveSession, repository: Repository, pull: PullRequest) -> bool:
    place = session.record.place
    if pull.url in made_by(session) or pull.url in _urls(place.pull_requests):
        return True
    if pull.branch != place.branch or repository.remote_of(pull) is None:
        return False
    # A branch's name is used again, and a shared checkout has sessions that only happen to be on it.
    is_from_its_time = pull.created_at.timestamp() >= int(session.record.launch.started_at)
    has_a_hand_in_it = place.own_worktree or place.changes is not None
    return has_a_hand_in_it and (is_from_its_time or (pull.is_open and not session.state.exited))


def _mark(session: LiveSession, url: str, *, asked: bool) -> None:
    place = session.record.place
    links = [structs.replace(each, asked=asked) if each.url == url else each for each in place.pull_requests]
    session.set_place(structs.replace(place, pull_requests=links))


def _urls(links: list[PullLink]) -> list[str]:
    return [each.url for each in links]


# Reads a session's repository if that is due, and gives the seconds until it is if not.
Read = Callable[[LiveSession], Awaitable[float]]


class Polling:
    """Keeps the chips and the `review` ask true for sessions with a pull request, with no tab open."""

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
        withdraw_reviews(session)
        place, made = session.record.place, made_by(session)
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
