from dataclasses import replace
from typing import cast

from msgspec import structs

from callboard.errors import Refusal
from callboard.sessions.session import LiveSession
from callboard.sessions.tasks import to_its_end
from callboard.verbs import _starting as starting
from callboard.verbs._origins import Origin, running
from callboard.verbs._registry import Call, Group, Verb
from callboard.verbs.resume import Resumed, ResumeParams, go_on


class ReopenParams(starting.Launching, kw_only=True):
    pass


@Verb("reopen", "person", Group.CONVERSATIONS)
async def reopen(call: Call, params: ReopenParams) -> Resumed:
    """Bring back the session that was closed last. Again, and the one before it comes back."""
    starting.take_surroundings(call, params.env, params.theme)
    await call.parts.elsewhere.ready()
    closed = [session for session in call.board.sessions.values() if _is_closed(call, session)]
    last = max(closed, key=_closed_at, default=None)
    if on_a_host := call.parts.hosts.closed_since(_closed_at(last) if last else 0):
        there = ResumeParams(session=on_a_host.id, **structs.asdict(params))
        if remote := await call.remote(there):
            return cast(Resumed, await replace(starting.with_its_own_args(remote), verb="resume").send())
    if last is None:
        raise Refusal(
            "nothing_closed", "No closed session is left.", hint="`callboard history` has older ones."
        )
    return await to_its_end(go_on(call, Origin(last, None), params))


def _closed_at(session: LiveSession) -> float:
    return session.stops_at or session.tracker.since


def _is_closed(call: Call, session: LiveSession) -> bool:
    """A plain program may not be safe to run twice, and an agent's child was not the person's to close."""
    record = session.record
    if not session.tracker.exited:
        return session.stops_at is not None
    may_run_again = record.harness is not None or record.pinned is not None
    return may_run_again and record.by_person and not running(call, Origin(session, None))
