"""A session's recent evidence, kept so that a wrong state can be explained and reproduced elsewhere."""

from datetime import datetime
from typing import Literal

import msgspec

from callboard.core.evidence import Evidence
from callboard.core.model import State
from callboard.core.order import moment
from callboard.core.session_state import SessionState
from callboard.core.text import one_line
from callboard.core.wire import Wire

# Between one and two times this many pieces are kept.
SEGMENT_LENGTH = 100


class Fixture(Wire, kw_only=True):
    """A session's state as it once was, and all that it was told afterwards."""

    format: Literal[1] = 1
    harness: str | None
    start: SessionState
    evidence: list[tuple[float, Evidence]]
    title: str
    screen: list[str]


class Step(Wire, kw_only=True):
    """One piece of evidence, and what followed from it."""

    at: datetime
    evidence: str
    state: State
    asks: list[str]


class Trail:
    def __init__(self, state: SessionState) -> None:
        self._older: tuple[bytes, list[tuple[float, Evidence]]] = (msgspec.json.encode(state), [])
        self._newer = (self._older[0], list(self._older[1]))

    def add(self, before: SessionState, evidence: Evidence, now: float) -> None:
        if len(self._newer[1]) >= SEGMENT_LENGTH:
            self._older, self._newer = self._newer, (msgspec.json.encode(before), [])
        self._newer[1].append((now, evidence))

    def fixture(self, harness: str | None, title: str, screen: list[str]) -> Fixture:
        start = msgspec.json.decode(self._older[0], type=SessionState)
        evidence = self._older[1] + self._newer[1]
        return Fixture(harness=harness, start=start, evidence=evidence, title=title, screen=screen)


def replay(fixture: Fixture) -> tuple[SessionState, list[Step]]:
    state = msgspec.json.decode(msgspec.json.encode(fixture.start), type=SessionState)
    steps = []
    for at, evidence in fixture.evidence:
        state.observe(evidence, at)
        asks = [f"{ask.key} {ask.content.kind} from {ask.origin}" for ask in state.asks.open.values()]
        steps.append(Step(at=moment(at), evidence=_summary(evidence), state=state.name, asks=asks))
    return state, steps


def _summary(evidence: Evidence) -> str:
    fields = msgspec.to_builtins(evidence)
    name = fields.pop("type")
    for bulky in ("lastLines", "fingerprint"):
        fields.pop(bulky, None)
    return one_line(f"{name} {msgspec.json.encode(fields).decode() if fields else ''}", 240)
