"""Which conversations are this sidecar's own, so that none of them passes for one in another terminal."""

import math
import os
import time

from callboard.sessions import launch
from callboard.sessions.session import LiveSession
from callboard.sessions.session_list import Published, Removed, SessionList

# Seconds that a session may take to tell which conversation it has, or go on writing to one that it left.
REPORT_DELAY = 3
# Seconds for which an ended session's claim is kept.
REMEMBERED_SECONDS = 600


class OwnConversations:
    def __init__(self, sessions: SessionList) -> None:
        self._sessions = sessions
        # Each with the session that had it, and when it last did.
        self._owners: dict[str, tuple[LiveSession, float]] = {}
        sessions.listen(Published, self._note)
        sessions.listen(Removed, self._forget_old)

    def is_open(self, conversation: str) -> bool:
        """One that a session has left for another counts, since its harness may still have it open."""
        session, _ = self._owners.get(conversation, (None, 0))
        return session is not None and not session.state.exited and session.harness.is_agent

    def wrote(self, conversation: str, at: float) -> bool:
        _, until = self._owners.get(conversation, (None, 0))
        return self.is_open(conversation) or at < until + REPORT_DELAY

    def seconds_in_doubt(self, harness: str, cwd: str) -> float:
        """The seconds in which a session of ours may yet turn out to have a new conversation there."""
        nearby = [
            session
            for session in self._sessions.live()
            if session.harness.id == harness and os.path.realpath(session.record.cwd) == cwd
        ]
        # One that was typed into a shell may never say, and a fork only at its first prompt.
        if any(
            (each.record.foreground.guest or each.record.launch.opening) and not launch.conversation_of(each)
            for each in nearby
        ):
            return math.inf
        return REPORT_DELAY if nearby else 0

    def _note(self, event: Published) -> None:
        session = event.session
        if conversation := launch.conversation_of(session):
            owner, _ = self._owners.get(conversation, (session, 0))
            # An ended session still names the conversation that another has resumed.
            if session.state.exited and not owner.state.exited:
                return
            self._owners[conversation] = (
                session,
                session.state.since if session.state.exited else time.time(),
            )

    def _forget_old(self, _: Removed) -> None:
        old = time.time() - REMEMBERED_SECONDS
        self._owners = {
            conversation: (session, until)
            for conversation, (session, until) in self._owners.items()
            if until > old or not session.state.exited
        }
