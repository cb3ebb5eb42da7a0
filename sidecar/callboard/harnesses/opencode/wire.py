"""What OpenCode says through our plugin, as far as we read it."""

from typing import Any

import msgspec

from callboard.harnesses import questions


def _their_name(name: str) -> str:
    """`session_id` is `sessionID`."""
    return name.replace("_id", "ID")


class Shape(msgspec.Struct, rename=_their_name):
    pass


class Event(Shape):
    type: str
    properties: dict[str, Any] = {}


class FromPlugin(Shape):
    """An event with the folder that it comes from, or else the reply to a call."""

    payload: Event | None = None
    directory: str = ""
    id: int = 0
    # As in HTTP. It is 0 if the call failed on its way.
    status: int = 0
    data: Any = None


class Conversation(Shape):
    """OpenCode calls it a session. A subagent has one of its own, with a parent."""

    id: str
    title: str = ""
    directory: str = ""
    parent_id: str | None = None


class Status(Shape):
    type: str
    # For `retry`. `next` is in milliseconds since the epoch.
    message: str = ""
    attempt: int = 0
    next: float = 0


class Error(Shape):
    name: str
    data: dict[str, Any] = {}


class Cache(Shape):
    read: float = 0
    write: float = 0


class Tokens(Shape):
    input: float = 0
    output: float = 0
    reasoning: float = 0
    cache: Cache = msgspec.field(default_factory=Cache)

    @property
    def in_context(self) -> int:
        return int(self.input + self.output + self.reasoning + self.cache.read + self.cache.write)


class Message(Shape):
    session_id: str
    role: str
    provider_id: str = ""
    model_id: str = ""
    tokens: Tokens = msgspec.field(default_factory=Tokens)
    finish: str | None = None
    error: Error | None = None
    # True for the reply that compaction writes.
    summary: Any = None


class Part(Shape):
    session_id: str
    type: str
    text: str = ""
    # Put in by OpenCode, not by the user.
    synthetic: bool = False
    # Shown to the user by a plugin, and not sent to the model.
    ignored: bool = False
    # Only the model's text has it.
    time: dict[str, Any] | None = None
    # For a tool's call.
    call_id: str = ""
    state: dict[str, Any] = {}


class WholeMessage(Shape):
    info: Message
    parts: list[Part]


class Todo(Shape):
    content: str
    status: str


class Call(Shape):
    message_id: str
    call_id: str


class Permission(Shape):
    id: str
    session_id: str
    permission: str
    patterns: list[str] = []
    always: list[str] = []
    metadata: dict[str, Any] = {}
    tool: Call | None = None


class Asked(questions.Asked):
    multi_select: bool = msgspec.field(default=False, name="multiple")
    free_text: bool = msgspec.field(default=True, name="custom")


class Questions(Shape):
    id: str
    session_id: str
    questions: list[Asked]


class Model(Shape):
    limit: dict[str, float] = {}


class Provider(Shape):
    id: str
    models: dict[str, Model] = {}


class Providers(Shape):
    providers: list[Provider]


class Folders(Shape):
    worktree: str
