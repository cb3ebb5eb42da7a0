"""`--host auto`: which machine gets the next session, and why."""

from collections.abc import Iterable
from dataclasses import dataclass

GIB = 1 << 30
# With less memory than this, or a load of more for each core, a machine has no room.
LEAST_MEMORY, MOST_LOAD = GIB, 1.0


@dataclass(frozen=True, slots=True)
class Candidate:
    name: str
    preferred: bool
    load: float
    free_memory: int
    cores: int
    # Sessions too young to show in the load average. Without them, a burst would all go to one machine.
    fresh: int

    @property
    def expected_load(self) -> float:
        return self.load + self.fresh / self.cores

    @property
    def has_room(self) -> bool:
        return self.expected_load < MOST_LOAD and self.free_memory >= LEAST_MEMORY

    def why(self, *, of_the_rest: bool) -> str:
        if of_the_rest:
            ground = "is the best of those that can run it"
        elif not self.has_room:
            ground = "has little room, but no other has more"
        elif self.preferred:
            ground = "is preferred, and has room"
        else:
            ground = "has the most room"
        fresh = f", {self.fresh} just started" if self.fresh else ""
        memory = f"{self.free_memory / GIB:.1f} GiB free"
        return f"{self.name} {ground}: load {self.load:.0%}{fresh}, {memory}."


def ranked(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Best first. Between loads that are about the same, memory decides."""
    return sorted(
        candidates,
        key=lambda each: (
            not (each.preferred and each.has_room),
            each.free_memory < LEAST_MEMORY,
            round(each.expected_load, 1),
            -each.free_memory,
        ),
    )
