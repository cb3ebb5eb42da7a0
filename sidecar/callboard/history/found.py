"""What a search of the history finds."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta

from callboard.core.wire import Wire
from callboard.core.work import Conversation, Made

Indexing = Annotated[bool, Meta(description="Not all transcripts have been read yet, so there may be more.")]


class Progress(Wire, kw_only=True):
    """Of the transcripts that wait to be read."""

    read_bytes: int = 0
    total_bytes: int = 0


class Conversations(Wire, kw_only=True):
    conversations: list[Conversation] = []
    total: Annotated[int, Meta(description="How many match, whatever the limit.")] = 0
    indexing: Indexing = False
    progress: Progress | None = None
    warnings: Annotated[list[str], Meta(description="What could not be read.")] = []


class Hit(Wire, kw_only=True):
    """One line of a picker."""

    kind: Literal["session", "conversation", "made"]
    title: str
    snippet: Annotated[str, Meta(description="One line: the words around the match, or the latest.")]
    preview: Annotated[str, Meta(description="Plain text: the match, the latest prompt and the reply.")]
    harness: str | None
    cwd: str
    updated_at: datetime
    session_id: Annotated[str | None, Meta(description="Focus this, or else resume the conversation.")]
    conversation_id: str | None
    made: Made | None = None


class Hits(Wire, kw_only=True):
    hits: Annotated[list[Hit], Meta(description="Live sessions, then conversations, then things made.")] = []
    indexing: Indexing = False
    progress: Progress | None = None
