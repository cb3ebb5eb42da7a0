"""A machine in the hosts list, as clients get it."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta

from callboard.core.wire import Wire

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
