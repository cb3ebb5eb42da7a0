"""Tokens and cost, summed."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta

from callboard.core.wire import Wire
from callboard.core.work import Cost, Tokens


class Spent(Wire, kw_only=True):
    """What was used on one day, in one project, or by one account."""

    name: Annotated[str, Meta(description="The day as YYYY-MM-DD, the folder, or the account.")]
    harness: Annotated[str | None, Meta(description="Only for an account.")] = None
    tokens: Tokens
    cost_usd: Cost
    unpriced_tokens: Annotated[int, Meta(description="Those whose cost is unknown, and not in `costUsd`.")]


class RateWindow(Wire, kw_only=True):
    """How much of a rate limit was used when the harness last said."""

    harness: str
    account: str | None
    name: str
    used_percent: float
    minutes: Annotated[int | None, Meta(description="The length of the window.")]
    resets_at: datetime | None
    reported_at: datetime


class Usage(Wire, kw_only=True):
    total: Spent
    days: Annotated[list[Spent], Meta(description="Oldest first, by this machine's clock.")]
    projects: list[Spent]
    accounts: list[Spent]
    windows: list[RateWindow]
    indexing: Annotated[bool, Meta(description="Not all transcripts have been read yet.")] = False
