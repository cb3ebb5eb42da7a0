"""The picker's search, over live sessions, conversations and what they made."""

from callboard.core.feed import Feed
from callboard.core.model import Session
from callboard.core.text import one_line, shortened
from callboard.core.work import Conversation, Made
from callboard.history import finding, words
from callboard.history.finding import Hit, Hits
from callboard.history.history import History
from callboard.history.selection import Selection

# Seconds that a keystroke waits for the indexer.
TIMEOUT = 2
PREVIEW = 600


async def search(history: History, feed: Feed, query: str, selection: Selection, limit: int) -> Hits:
    progress = await history.catch_up(TIMEOUT)
    terms = words.terms_of(query, is_unfinished=True)
    rows = [
        row
        for row in feed.sessions()
        if row.state != "ended" and selection.has(row.cwd, row.harness, row.state_since.timestamp())
    ]
    found, _ = await history.query(finding.matching, terms, selection, limit + len(rows))
    made = await history.query(finding.things_made, terms, selection, limit) if terms else []
    history.with_sessions([*found, *(each for _, each in made)])

    said = {each.conversation.id: each.conversation for each in found}
    sessions = [
        _session(row, said.get(row.conversation_id or ""))
        for row in rows
        if row.conversation_id in said or words.has_all(_words_of(row), terms)
    ]
    running = {row.conversation_id for row in rows}
    conversations = [conversation for conversation in said.values() if conversation.id not in running]
    conversations.sort(key=lambda conversation: not words.has_all(conversation.title, terms))
    hits = [*sessions[:limit], *map(_conversation, conversations[:limit])]
    hits += [_made(thing, each.conversation) for thing, each in made]
    return Hits(hits=hits, indexing=progress is not None, progress=progress)


def _words_of(row: Session) -> str:
    parts = [row.title, row.name, row.id, row.cwd, row.place.branch, row.context, row.request, row.last_words]
    return "\n".join(filter(None, parts))


def _preview(snippet: str, request: str, reply: str) -> str:
    parts = [snippet, request and f"You: {shortened(request, PREVIEW)}", shortened(reply, PREVIEW)]
    return "\n\n".join(filter(None, parts))


def _session(row: Session, conversation: Conversation | None) -> Hit:
    snippet = conversation.snippet if conversation else ""
    return Hit(
        kind="session",
        title=row.title,
        snippet=snippet or row.card.line,
        preview=_preview(snippet, row.request, row.last_words),
        harness=row.harness,
        cwd=row.cwd,
        updated_at=row.state_since,
        session_id=row.id,
        conversation_id=row.conversation_id,
    )


def _conversation(conversation: Conversation) -> Hit:
    return Hit(
        kind="conversation",
        title=conversation.title,
        snippet=conversation.snippet or one_line(conversation.last_words, words.SNIPPET),
        preview=_preview(conversation.snippet, conversation.request, conversation.last_words),
        harness=conversation.harness,
        cwd=conversation.cwd,
        updated_at=conversation.updated_at,
        session_id=conversation.session_id,
        conversation_id=conversation.id,
    )


def _made(thing: Made, conversation: Conversation) -> Hit:
    hit = _conversation(conversation)
    hit.kind, hit.made, hit.title, hit.updated_at = "made", thing, thing.title, thing.at or hit.updated_at
    hit.snippet = one_line(thing.url or thing.path or conversation.title, words.SNIPPET)
    hit.preview = f"{hit.snippet}\n\nMade in: {conversation.title}"
    return hit
