"""Whose work each change in a checkout is. Git doesn't know, so it is told by who was at work at the time."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, Protocol

from msgspec import Struct, structs

from callboard.projects.comparing import Change
from callboard.projects.versions import ABSENT, Pairs, Version

# In a turn; in one that waits for an answer; at rest in a worktree that was made for it;
# running, with no word of what it does.
Duty = Literal["turn", "asking", "owner", "unknown"]
IN_TURN: tuple[Duty, ...] = ("turn", "asking")

# File times come from a coarser clock than ours, and we hear of a turn a moment after it starts.
SLACK = 0.05


class Carry(Protocol):
    def __call__(
        self, target: Version, old: Version, new: Version, *, force: bool = False
    ) -> Version | None: ...


@dataclass(frozen=True, slots=True)
class Shift:
    duty: Duty
    start: float
    end: float = math.inf


@dataclass(frozen=True, slots=True)
class Worker:
    """A session, for one scan."""

    shifts: list[Shift]
    # When its transcript last says that it edited each file.
    edits: Mapping[bytes, float] = field(default_factory=dict)

    def was_on(self, duty: Duty, start: float, end: float) -> bool:
        return any(s.duty == duty and s.start - SLACK <= end and start <= s.end for s in self.shifts)

    def claims(self, path: bytes, since: float) -> bool:
        return self.edits.get(path, -math.inf) >= since - SLACK


class Touch(Struct, frozen=True):
    """What one session did to one file."""

    before: Version
    after: Version
    reviewed: Version | None = None
    # It may have been someone else, in the scan that covers the time since then.
    doubted_since: float | None = None
    # Someone has put the file back as it was.
    undone: bool = False
    # If it began in a merge or a rebase, the version before that, which an abort puts back.
    found: Version | None = None

    @property
    def stands(self) -> bool:
        return not self.undone and self.before != self.after


Ledger = dict[bytes, Touch]


def whole(ledger: Ledger) -> Pairs:
    return {path: (touch.before, touch.after) for path, touch in ledger.items() if touch.stands}


def unreviewed(ledger: Ledger) -> Pairs:
    pairs = {
        path: (touch.before if touch.reviewed is None else touch.reviewed, touch.after)
        for path, touch in ledger.items()
        if not touch.undone
    }
    return {path: pair for path, pair in pairs.items() if pair[0] != pair[1]}


def enter(
    ledgers: dict[str, Ledger],
    changes: Iterable[Change],
    workers: Mapping[str, Worker],
    since: float,
    carry: Carry,
) -> None:
    """Record the changes of one scan, which covers the time `since`."""
    for change in changes:
        if change.is_hidden:
            for ledger in ledgers.values():
                if change.path in ledger and ledger[change.path].before == ABSENT:
                    del ledger[change.path]
            continue
        authors, sure = _authors(change, workers, since)
        authors = authors if change.is_written else set()
        for session_id in {*authors, *ledgers}:
            touch = ledgers.get(session_id, {}).get(change.path)
            if touch and change.replaces_old and touch.after == change.old and not touch.undone:
                followed = _extended(touch, change, touch.doubted_since, carry)
                touch = Touch(change.new, change.new) if change.new == touch.found else followed
            elif session_id in authors:
                touch = _extended(touch, change, None if sure else since, carry)
            elif touch and session_id in workers and change.new in (touch.before, touch.after):
                touch = structs.replace(touch, undone=change.new != touch.after)
            # One that shows nothing is kept only to be followed further, as through a rebase.
            if touch and (touch.stands or change.path in ledgers.get(session_id, {})):
                ledgers.setdefault(session_id, {})[change.path] = touch
    _settle(ledgers, workers)


def _authors(change: Change, workers: Mapping[str, Worker], since: float) -> tuple[set[str], bool]:
    """A file shows only when it was last written, so what was at work earlier may have written it too."""

    def on(duty: Duty, start: float) -> set[str]:
        return {name for name, worker in workers.items() if worker.was_on(duty, start, change.at)}

    if claimants := {name for name, worker in workers.items() if worker.claims(change.path, since)}:
        return claimants, True
    if then := on("turn", change.at) or on("owner", change.at) or on("asking", change.at):
        return then, len(then) == 1
    return on("turn", min(since, change.at)) or on("unknown", change.at), False


def _extended(touch: Touch | None, change: Change, doubted_since: float | None, carry: Carry) -> Touch:
    if touch is None or touch.undone:
        found = change.old if change.brought else None
        touch = Touch(change.old, change.old, doubted_since=doubted_since, found=found)

    def with_others_work(side: Version) -> Version:
        """It goes on the left side too, so it isn't shown as this session's."""
        side = _or(carry(side, touch.after, change.old), side) if touch.after != change.old else side
        for old, new in change.brought:
            # Its own work may come back from another branch.
            if new != touch.after or touch.before == touch.after:
                side = _or(carry(side, old, new, force=True), side)
        return side

    return structs.replace(
        touch,
        before=with_others_work(touch.before),
        after=change.new,
        reviewed=None if touch.reviewed is None else with_others_work(touch.reviewed),
        doubted_since=None if doubted_since is None else touch.doubted_since,
    )


def _or(carried: Version | None, otherwise: Version) -> Version:
    return otherwise if carried is None else carried


def _settle(ledgers: dict[str, Ledger], workers: Mapping[str, Worker]) -> None:
    """A transcript may tell of an edit after the scan that found it."""
    for session_id, ledger in ledgers.items():
        for path, touch in list(ledger.items()):
            if (since := touch.doubted_since) is None:
                continue
            claimants = {name for name, worker in workers.items() if worker.claims(path, since)}
            theirs = (ledgers.get(name, {}).get(path) for name in claimants)
            if session_id in claimants:
                ledger[path] = structs.replace(touch, doubted_since=None)
            elif any(
                other and (other.before, other.after) == (touch.before, touch.after) for other in theirs
            ):
                del ledger[path]


def clashing(ledgers: Mapping[str, tuple[str, Ledger]]) -> dict[str, dict[str, list[bytes]]]:
    """Given each session's checkout and ledger: for each session, the files that each other one has too."""
    by_path: dict[bytes, list[tuple[str, str, Touch]]] = {}
    for session_id, (checkout, ledger) in ledgers.items():
        for path, touch in ledger.items():
            if touch.stands and touch.doubted_since is None:
                by_path.setdefault(path, []).append((session_id, checkout, touch))
    found: dict[str, dict[str, list[bytes]]] = {}
    for path, touches in by_path.items():
        for one, here, ours in touches:
            for other, there, theirs in touches:
                # In two worktrees, the same result merges, and so does one that builds on the other.
                agree = ours.after in (theirs.after, theirs.before) or theirs.after == ours.before
                if one != other and (here == there or not agree):
                    found.setdefault(one, {}).setdefault(other, []).append(path)
    return found
