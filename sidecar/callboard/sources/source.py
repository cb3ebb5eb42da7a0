"""What the rest of the sidecar knows of those that own sessions elsewhere."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from typing import Annotated, Any, Literal

from msgspec import Meta

from callboard.core.listeners import Listeners
from callboard.core.model import Ask, Session
from callboard.core.wire import Wire
from callboard.errors import Refusal
from callboard.sessions.part import Part
from callboard.sessions.rights import Caller

HostState = Literal["connecting", "live", "stale", "disabled"]


class Host(Wire, kw_only=True):
    """A machine that sessions can run on."""

    name: str
    source: Annotated[str, Meta(description="`local`, `ssh` or `agents-cli`.")]
    state: HostState
    reason: Annotated[str, Meta(description="Why it is not live, and what to do about it.")] = ""
    plain_reason: Annotated[
        str, Meta(description="The same without Callboard's commands, if it has any.")
    ] = ""
    enabled: bool = True
    preferred: Annotated[bool, Meta(description="`--host auto` takes it while it has room.")] = False
    sessions: Annotated[int, Meta(description="How many run on it.")] = 0
    load: Annotated[float | None, Meta(description="The last minute's load average for each core.")] = None
    free_memory: Annotated[int | None, Meta(description="In bytes.")] = None
    measured_at: Annotated[datetime | None, Meta(description="When load and memory were read.")] = None
    version: Annotated[str | None, Meta(description="Of Callboard there.")] = None
    actions: Annotated[list[str], Meta(description="The verbs that apply to it now.")] = []


Takeover = Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]


class Operation(Enum):
    """What a source may have its own way to do. A verb declares which of these it is, if any."""

    ANSWER = auto()
    ATTACH = auto()
    FAVOURITE = auto()
    FETCH = auto()
    FORK = auto()
    HIDE = auto()
    LIST_HARNESSES = auto()
    MARK_SEEN = auto()
    READ_DETAIL = auto()
    REMOVE = auto()
    RESUME = auto()
    START = auto()
    STOP = auto()


@dataclass(frozen=True)
class Route:
    source: "Source"
    host: str
    # The row that the call names, or that its ask is of.
    session: Session | None = None
    ask: Ask | None = None


@dataclass(frozen=True, kw_only=True)
class RemoteCall(Route):
    """A person's call whose target is not one of this sidecar's own sessions."""

    # The name is only for messages, and for passing the call on to a host.
    verb: str
    operation: Operation | None
    # The verb's own type, as the caller gave it.
    params: Any
    result: type[Wire]
    # Whether the verb changes anything, so that its caller must be told what became of it.
    changes: bool
    caller: Caller
    switch_to_frames: Callable[[Takeover], None]
    # It waits, and is safe to make again when a lost link is back.
    outlasts_link: bool = False

    async def send(self) -> Wire:
        return await self.source.carry_out(self)

    def reply(self, **fields: object) -> Wire:
        return self.result(**fields)


Handlers = Mapping[Operation, Callable[[RemoteCall], Awaitable[Wire]]]


class Source(Part):
    """It keeps scopes of the feed up to date, and carries out verbs on their rows."""

    # The name of its one scope, or what comes before the `:` in the names of its several.
    scope_prefix: str
    # Whether its sessions write their transcripts on this machine.
    has_transcripts_here = False

    def __init__(self) -> None:
        self.on_hosts_changed: Listeners[[]] = Listeners()

    def owns(self, scope: str) -> bool:
        return scope.partition(":")[0] == self.scope_prefix

    def handlers(self) -> Handlers:
        return {}

    async def carry_out(self, call: RemoteCall) -> Wire:
        handler = call.operation and self.handlers().get(call.operation)
        return await (handler or self.otherwise)(call)

    async def otherwise(self, call: RemoteCall) -> Wire:
        """Takes every verb that has no handler."""
        what = f"“{call.session.title}”" if call.session else call.host
        message = f"{what} is not run by this Callboard, and `{call.verb}` can't reach it."
        raise Refusal(
            "not_supported",
            message,
            plain=f"{what} is not run by this Callboard, so that can't be done from here.",
        )

    async def ready(self) -> None:
        """A call is about to list rows or look one up. If the first are on their way, wait a little."""

    async def mark_seen(self, row: Session) -> None:
        """A window has its finished turn in front."""

    # The hosts list

    def hosts(self) -> list[Host]:
        """As last known. A call with one of these names as its `host`, or before a `:`, comes here."""
        return []

    async def measure_hosts(self) -> None:
        """Someone wants today's load and memory. It returns within a few seconds, and never refuses."""

    async def set_host(
        self, name: str, *, enabled: bool | None = None, preferred: bool | None = None
    ) -> None:
        raise Refusal("not_supported", f"{name} can't be changed from here.")
