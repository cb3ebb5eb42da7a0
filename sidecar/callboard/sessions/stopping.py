"""Ending sessions: now, or after a moment in which the person can change their mind."""

import asyncio
import time

from callboard.errors import Refusal
from callboard.sessions.session import LiveSession
from callboard.sessions.tasks import in_background
from callboard.terminal import processes

EXIT_PATIENCE = 5


async def stop(*sessions: LiveSession) -> None:
    """Returns once their whole process trees are gone."""
    for session in sessions:
        session.record.stopped |= not session.tracker.exited
    roots = {session.id: session.record.process for session in sessions}
    if survivors := await asyncio.to_thread(processes.end_trees, roots):
        pids = ", ".join(map(str, survivors))
        raise Refusal("stop_failed", f"These processes survive being killed, or are another user's: {pids}.")
    for session in sessions:
        await _wait_for_exit(session)


async def _wait_for_exit(session: LiveSession) -> None:
    await session.until(lambda: session.tracker.exited, EXIT_PATIENCE)


def stop_later(session: LiveSession, seconds: float) -> None:
    """Not stored: if the sidecar dies meanwhile, the session lives."""
    session.cancel_stop()
    session.stops_at = time.time() + seconds
    session.stop_timer = asyncio.get_running_loop().call_later(seconds, lambda: in_background(stop(session)))
    session.publish()
