"""Tokens and cost, summed."""

import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from datetime import datetime
from sqlite3 import Connection
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta

from callboard.core.order import moment
from callboard.core.wire import Wire
from callboard.core.work import Cost, Tokens
from callboard.harnesses.steps import Bill, Window
from callboard.history.selection import Selection
from callboard.sessions.session import LiveSession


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


K = TypeVar("K", bound=Hashable)
T = TypeVar("T")

# Of a spend, where `gaps` are those of its bill.
IN_A_GAP = """(gaps IS NOT NULL AND EXISTS (
    SELECT 1 FROM json_each(gaps)
    WHERE at > json_extract(value, '$[0]') AND at < json_extract(value, '$[1]')))"""
# A copy belongs to the conversation that was billed for it first, or else to the one that was left first.
_SHARES = """
    WITH bills AS (SELECT id AS billed, CAST(bill AS TEXT) AS bill FROM notes),
    owners AS MATERIALIZED (
        SELECT id, coalesce(head, id) AS owner, json_extract(bill, '$.covers_to') AS covers_to,
            nullif(json_extract(bill, '$.gaps'), '[]') AS gaps,
            row_number() OVER (
                ORDER BY is_subagent, coalesce(json_extract(bill, '$.totals[0][0]'), 1e18), updated_at
            ) AS rank
        FROM transcripts LEFT JOIN bills ON billed = head
        WHERE cwd IN (SELECT cwd FROM transcripts WHERE {where})),
    once AS (
        SELECT min(rank + 1e9 * {in_a_gap}), * FROM owners CROSS JOIN spends ON transcript = id GROUP BY key)
    SELECT owner, date(at, 'unixepoch', 'localtime'), at >= :since AND at < :until,
        coalesce(at <= covers_to, 0) AND NOT {in_a_gap}, min(at),
        sum(input), sum(output), sum(cache_read), sum(cache_write), sum(cost)
    FROM once GROUP BY 1, 2, 3, 4, cost IS NULL
"""


@dataclass(slots=True)
class Share:
    """What one conversation used on one day."""

    transcript: int
    day: str
    is_in_time: bool
    is_billed: bool
    first_at: float
    tokens: Tokens
    cost: float | None
    conversation: str = ""
    harness: str = ""
    account: str = ""
    cwd: str = ""


def tokens_of(*counts: float) -> Tokens:
    fresh, output, read, written = map(int, counts)
    total = fresh + output + read + written
    return Tokens(input=fresh, output=output, cache_read=read, cache_write=written, total=total)


def shares(database: Connection, selection: Selection) -> list[Share]:
    where, values = selection.where()
    found = [
        Share(transcript, day, is_in_time, is_billed, first_at, tokens_of(*tokens), cost)
        for transcript, day, is_in_time, is_billed, first_at, *tokens, cost in database.execute(
            _SHARES.format(where=where, in_a_gap=IN_A_GAP), values
        )
    ]
    query = "SELECT id, bill FROM notes WHERE bill IS NOT NULL AND id IN (SELECT head FROM transcripts)"
    _spread_bills({row[0]: msgspec.json.decode(row[1], type=Bill) for row in database.execute(query)}, found)
    query = f"SELECT id, thread, harness, account, cwd FROM transcripts WHERE {where}"
    places = {transcript: place for transcript, *place in database.execute(query, values)}
    wanted = [share for share in found if share.is_in_time and share.transcript in places]
    for share in wanted:
        share.conversation, share.harness, share.account, share.cwd = places[share.transcript]
    return wanted


def _spread_bills(bills: dict[int, Bill], found: list[Share]) -> None:
    """A running total says nothing of days. It is spread over them by their tokens."""
    lineages = grouped(list(bills), lambda transcript: bills[transcript].lineage)
    for transcript, covered in grouped([s for s in found if s.is_billed], lambda s: s.transcript).items():
        bill, began = bills[transcript], min(share.first_at for share in covered)
        earlier = (
            total
            for other in lineages[bill.lineage]
            for at, total in bills[other].totals
            if other != transcript and at < began and total <= bill.totals[0][1]
        )
        cost = bill.totals[-1][1] - max(earlier, default=0)
        tokens = sum(share.tokens.total for share in covered)
        for share in covered:
            share.cost = cost * share.tokens.total / tokens


def grouped(items: list[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def summed(name: str, some: list[Share], harness: str | None = None) -> Spent:
    parts = ("input", "output", "cache_read", "cache_write")
    costs = [share.cost for share in some if share.cost is not None]
    return Spent(
        name=name,
        harness=harness,
        tokens=tokens_of(*(sum(getattr(share.tokens, part) for share in some) for part in parts)),
        cost_usd=round(sum(costs), 6) if costs else None,
        unpriced_tokens=sum(share.tokens.total for share in some if share.cost is None),
    )


def windows(database: Connection, harness: str | None) -> list[RateWindow]:
    """The rate limits that have not been reset since they were reported. `account` is still a folder."""
    rows = database.execute(
        "SELECT * FROM windows WHERE harness = coalesce(?, harness)"
        " AND coalesce(resets_at, at + minutes * 60, at + 86400) BETWEEN ? AND 3e10 ORDER BY 1, 2, minutes",
        [harness, time.time()],
    )
    return [_rate_window(harness, account, Window(*window)) for harness, account, *window in rows]


def windows_of(sessions: Iterable[LiveSession], harness: str | None) -> list[RateWindow]:
    """The newest rate limits that each account's sessions were told of, unless they have been reset."""
    told = [(window, each) for each in sessions for window in each.driver.windows]
    newest = {
        (session.harness.id, session.record.labels.account_name, window.name): window
        for window, session in sorted(told, key=lambda pair: pair[0].at)
        if harness in (None, session.harness.id)
    }
    return [
        _rate_window(kind, account, window)
        for (kind, account, _), window in newest.items()
        if window.resets_at and time.time() < window.resets_at < 3e10
    ]


def _rate_window(harness: str, account: str | None, window: Window) -> RateWindow:
    return RateWindow(
        harness=harness,
        account=account,
        name=window.name,
        used_percent=window.used_percent,
        minutes=window.minutes,
        resets_at=moment(window.resets_at) if window.resets_at else None,
        reported_at=moment(window.at),
    )
