"""How far a list that was read from a tracker can be trusted."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta

from callboard.core.wire import Wire
from callboard.errors import Refusal


class TrackerProblem(Wire, kw_only=True):
    """Why a tracker could not be read, or not in full."""

    code: Annotated[str, Meta(description="Such as `no_gh`, `signed_out`, `rate_limited` or `offline`.")]
    message: str
    plain: Annotated[str, Meta(description="The message without Callboard's commands and flags.")] = ""

    @classmethod
    def of(cls, refusal: Refusal) -> "TrackerProblem":
        return cls(code=refusal.code, message=str(refusal), plain=refusal.plain)


class Freshness(Wire, kw_only=True):
    """When a list was read, and what went wrong since."""

    read_at: Annotated[datetime | None, Meta(description="The last whole answer. Null before one.")] = None
    reading: Annotated[bool, Meta(description="An answer is on its way.")] = False
    stale: Annotated[bool, Meta(description="What is listed may be out of date, or incomplete.")] = False
    problem: TrackerProblem | None = None
    more: Annotated[bool, Meta(description="The tracker has more than the most that are listed.")] = False
