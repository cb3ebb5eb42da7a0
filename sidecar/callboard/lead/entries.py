"""The conversation with a project's Lead, as clients see it."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta

from callboard.core.param_roles import ParamRole
from callboard.core.wire import Wire

EntryKind = Literal["prompt", "reply", "read", "action", "notice"]
ActionState = Literal["pending", "running", "done", "failed", "declined", "expired", "unknown"]

_KIND = "A `prompt` is the person's. A `notice` says why a turn ended early."
_STATE = "Of an action. `expired` was never confirmed; `unknown` was, and was cut short."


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
