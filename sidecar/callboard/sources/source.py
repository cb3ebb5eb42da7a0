"""What the rest of the sidecar knows of those that own sessions elsewhere."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from callboard.core.host import Host
from callboard.core.listeners import Listeners
from callboard.core.model import Ask, Session
from callboard.core.wire import Wire
from callboard.errors import Refusal
from callboard.sessions.board import Board
from callboard.sessions.part import Part
from callboard.sessions.rights import Caller

Takeover = Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]


@dataclass(frozen=True, slots=True)
class Errand:
    """A person's call whose target is not one of this sidecar's own sessions."""

    verb: str
    # The verb's own type, as the caller gave it.
    params: Any
    result: type[Wire]
    host: str
    caller: Caller
    switch_to_frames: Callable[[Takeover], None]
    # The row that it names, or that its ask is of.
    session: Session | None = None
    ask: Ask | None = None

    def reply(self, **fields: object) -> Wire:
        return self.result(**fields)


class Source(Part):
    """It keeps scopes of the feed up to date, and carries out verbs on their rows."""

    def __init__(self, board: Board) -> None:
        super().__init__(board)
        self.on_hosts_changed: Listeners[[]] = Listeners()
        board.feed.on_wanted.append(self.feed_wanted)

    def owns(self, scope: str) -> bool:
        return False

    def runs_here(self, verb: str) -> bool:
        """Whether the verb's own handler takes the call after all."""
        return False

    async def carry_out(self, errand: Errand) -> Wire:
        """A source passes here the verbs that it has no way to do. Some need only what the feed has."""
        if errand.verb == "show" and errand.session:
            return errand.reply(session=errand.session)
        if errand.verb == "detail" and errand.ask and not errand.ask.clipped:
            return errand.reply(detail=errand.ask.detail)
        what = f"“{errand.session.title}”" if errand.session else errand.host
        message = f"{what} is not run by this Callboard, and `{errand.verb}` can't reach it."
        raise Refusal(
            "not_supported",
            message,
            plain=f"{what} is not run by this Callboard, so that can't be done from here.",
        )

    async def ready(self) -> None:
        """A call is about to list rows or look one up. If the first are on their way, wait a little."""

    async def mark_seen(self, row: Session) -> None:
        """A window has its finished turn in front."""

    def feed_wanted(self, wanted: bool) -> None:
        """The first client has begun to follow the whole feed, or the last has left."""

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

    def hosts_changed(self) -> None:
        self.on_hosts_changed.tell()
