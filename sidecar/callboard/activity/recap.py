"""Gathers a recap from the timeline, the board and the history."""

import sys
from datetime import datetime

from callboard.activity import tallies as recap
from callboard.activity.tallies import SessionTally, Tally
from callboard.activity.timeline import Timeline
from callboard.core.activity import Activity
from callboard.core.text import one_line
from callboard.history.history import History
from callboard.store.activity import Query


async def tallies(timeline: Timeline, since: datetime, now: datetime) -> list[SessionTally]:
    """Of every session that did something since then, or is on the board. The last to be active is first."""
    feed, events = timeline.feed, await _events(timeline, since)
    found = []
    for session_id in dict.fromkeys([*events, *(row.id for row in feed.sessions())]):
        own, row = events.get(session_id, [])[::-1], feed.row(session_id)
        earlier = Query(session_id=session_id, kinds=["state"], before=own[0].id if own else None)
        # Where a source is lost, or its session has gone, we know only up to its last event.
        until = now if row and not row.stale else own[-1].at if own else since
        tally = recap.of_session(session_id, [*timeline.events.newest(earlier, 1), *own], since, until)
        if row:
            tally.listed, tally.title, tally.last_words = True, row.title, one_line(row.last_words, 300)
            tally.harness, tally.persona = row.harness or tally.harness, row.persona
            tally.project, tally.project_name = row.place.project, row.place.project_name
            tally.cost_is_partial = row.host != timeline.host
            tally.branch, tally.changes = row.place.branch, row.place.changes
            if row.conversation_id and row.conversation_id not in tally.conversation_ids:
                tally.conversation_ids.append(row.conversation_id)
        found.append(tally)
    return found


async def add_history(history: History, sessions: list[SessionTally], since: datetime) -> None:
    """A conversation that several sessions had open counts once, for the last of them."""
    spent = await history.spent_by([each for session in sessions for each in session.conversation_ids], since)
    gone = [session for session in sessions if not session.listed and session.conversation_ids]
    known = {each.id: each for each in await history.recent(since)} if gone else {}
    for session in sessions:
        for used in filter(None, (spent.pop(each, None) for each in session.conversation_ids)):
            is_partial = bool(used.unpriced_tokens)
            session.add(Tally(tokens=used.tokens.total, cost_usd=used.cost_usd, cost_is_partial=is_partial))
    for session in gone:
        if conversation := known.get(session.conversation_ids[-1]):
            session.title = session.title or conversation.title
            session.last_words = one_line(conversation.last_words, 300)


async def _events(timeline: Timeline, since: datetime) -> dict[str, list[Activity]]:
    """By session, newest first."""
    events: dict[str, list[Activity]] = {}
    for event in await timeline.events.search(Query(since=since.timestamp(), kinds=recap.KINDS), sys.maxsize):
        if event.session_id:
            events.setdefault(event.session_id, []).append(event)
    return events
