"""What has been said and done in one conversation: stored, and told to those who watch."""

import asyncio
import time
from collections.abc import Callable
from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, structs

from callboard.core.order import moment
from callboard.core.param_roles import ParamRole
from callboard.core.text import readable, shortened
from callboard.core.wire import Wire
from callboard.store.database import Store

MOST_ENTRIES = 500
# In characters.
MOST_TEXT, LONGEST_TEXT = 500_000, 100_000
# Seconds in which the pieces of a reply are gathered.
STEP = 0.05

EntryKind = Literal["prompt", "reply", "read", "action", "notice"]
ActionState = Literal["pending", "running", "done", "failed", "declined", "expired", "unknown"]

_KIND = "A `prompt` is the person's. A `notice` says why a turn ended early."
_STATE = "Of an action. `expired` was never confirmed; `unknown` was, and was cut short."

_CUT_SHORT: dict[ActionState | None, ActionState] = {"pending": "expired", "running": "unknown"}


class LeadEntry(Wire, kw_only=True):
    """One step of the conversation."""

    id: Annotated[int, Meta(description="Later entries have higher ones.")]
    revision: Annotated[int, Meta(description="The conversation's, when this last changed.")] = 0
    at: datetime
    kind: Annotated[EntryKind, Meta(description=_KIND)]
    text: str
    detail: Annotated[str, Meta(description="All that an action was called with.")] = ""
    state: Annotated[ActionState | None, Meta(description=_STATE)] = None
    key: Annotated[
        str | None, Meta(description="Of the ask that confirms or declines an action."), ParamRole.ASK_KEY
    ] = None
    error: Annotated[str | None, Meta(description="Why an action failed.")] = None


class LeadConversation(Wire, kw_only=True):
    """A project's conversation with its Lead. As a notification, it has only the entries that changed."""

    project: Annotated[str, Meta(description="The project's id."), ParamRole.PROJECT]
    project_name: str = ""
    revision: Annotated[int, Meta(description="It rises with each change, while one sidecar runs.")] = 0
    running: Annotated[bool, Meta(description="A turn is under way.")] = False
    first: Annotated[int, Meta(description="Entries with a lower id have been forgotten.")] = 1
    entries: list[LeadEntry] = []


class ConversationLog:
    def __init__(self, store: Store, project: str, tell: Callable[[LeadConversation], None]) -> None:
        self._store, self._name, self._tell = store, f"lead:{project}", tell
        self.now = store.load_json(self._name, LeadConversation, LeadConversation(project=project))
        self._alarm: asyncio.TimerHandle | None = None
        self._told = self.now.revision
        for entry in self.now.entries:
            entry.state = _CUT_SHORT.get(entry.state, entry.state)
        if self.now.running:
            self.end_turn("The turn ended because the sidecar stopped.")

    def whole(self) -> LeadConversation:
        return structs.replace(self.now, entries=[structs.replace(entry) for entry in self.now.entries])

    def begin_turn(self, prompt: str) -> None:
        self.now.running = True
        self.add("prompt", prompt)

    def end_turn(self, trouble: str | None) -> None:
        self.now.running = False
        if trouble:
            self.add("notice", trouble)
        else:
            self._changed()

    def add(self, kind: EntryKind, text: str, **more: Any) -> LeadEntry:
        entries, text = self.now.entries, shortened(readable(text), LONGEST_TEXT)
        entry = LeadEntry(id=self._next_id, at=moment(time.time()), kind=kind, text=text, **more)
        entries.append(entry)
        size = sum(len(each.text) + len(each.detail) for each in entries)
        while len(entries) > MOST_ENTRIES or size > MOST_TEXT:
            oldest = entries.pop(0)
            size, self.now.first = size - len(oldest.text) - len(oldest.detail), oldest.id + 1
        self._changed(entry)
        return entry

    def extend(self, reply: LeadEntry, text: str) -> None:
        """It is stored with the next change of any other kind."""
        reply.text = shortened(reply.text + readable(text), LONGEST_TEXT)
        reply.revision = self.now.revision = self.now.revision + 1
        self._alarm = self._alarm or asyncio.get_running_loop().call_later(STEP, self._tell_news)

    def settle(self, action: LeadEntry, state: ActionState, error: str | None = None) -> None:
        action.state, action.error = state, error and readable(error)
        self._changed(action)

    def clear(self) -> None:
        self.now.first, self.now.entries = self._next_id, []
        self._changed()

    def save(self) -> None:
        self._store.save_json(self._name, self.now)

    @property
    def _next_id(self) -> int:
        return self.now.first + len(self.now.entries)

    def _changed(self, entry: LeadEntry | None = None) -> None:
        self.now.revision += 1
        if entry:
            entry.revision = self.now.revision
        self.save()
        self._tell_news()

    def _tell_news(self) -> None:
        if self._alarm:
            self._alarm.cancel()
        news = [entry for entry in self.now.entries if entry.revision > self._told]
        self._told, self._alarm = self.now.revision, None
        self._tell(structs.replace(self.now, entries=news))
