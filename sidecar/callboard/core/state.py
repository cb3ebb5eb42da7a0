"""The state table. The first row that applies wins."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from callboard.core.evidence import Phase, Source
from callboard.core.model import AskKind, State

STRONGEST_FIRST: tuple[Source, ...] = ("report", "events", "hooks", "title", "screen")
BLOCKING: frozenset[AskKind] = frozenset({"failure", "limit", "stall"})
ASKING: frozenset[AskKind] = frozenset({"question", "permission", "plan", "declared", "dialog"})


@dataclass(frozen=True, slots=True)
class Situation:
    exited: bool
    open_kinds: set[AskKind]
    starting: bool
    phase: Phase | None
    in_turn: bool
    background: bool


TABLE: tuple[tuple[State, str, Callable[[Situation], bool]], ...] = (
    ("ended", "the process has exited", lambda s: s.exited),
    ("asks", "an ask is open", lambda s: bool(s.open_kinds & ASKING)),
    ("blocked", "a failure, limit or stall is open", lambda s: bool(s.open_kinds & BLOCKING)),
    ("starting", "it has not been ready yet", lambda s: s.starting),
    ("unknown", "no source says anything", lambda s: s.phase is None),
    ("working", "the strongest source says that it is in a turn", lambda s: s.in_turn),
    ("waiting", "its turn is over, but work of its own still runs", lambda s: s.background),
    ("idle", "the strongest source says that it is at rest", lambda s: True),
)


def strongest(phases: Mapping[Source, Phase]) -> Source | None:
    return next((source for source in STRONGEST_FIRST if source in phases), None)


def decide(situation: Situation) -> tuple[State, str]:
    """The state, and the reason for it."""
    return next((state, reason) for state, reason, applies in TABLE if applies(situation))
