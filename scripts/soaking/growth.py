"""Whether what the sidecar holds levels off."""

import statistics
import time

from callboard.terminal.journaled_screen import PACK_EVERY
from soaking.run import Soak

SAMPLES = 12
# What a figure may gain from the middle third of the run to the last: a share, and an amount.
LEEWAY = {
    "MB of memory": (0.05, 5),
    "descriptors": (0.05, 20),
    "processes": (0.05, 3),
    "MB of disk": (0.25, 20),
}


class Growth:
    def __init__(self, soak: Soak) -> None:
        self._soak = soak
        self._samples: list[dict[str, float]] = []

    def follow(self, progress: float) -> None:
        """After each round, with the share of the run that is done."""
        # A new process would hide the old one's leak.
        self._soak.spares_sidecar, self._soak.spares_keeper = progress > 0.3, progress > 0.5
        if progress * SAMPLES >= len(self._samples) + 1:
            # Fresh scrollback is not packed yet, and how much of it there is depends on the machine's speed.
            time.sleep(PACK_EVERY + 1)
            self._samples.append(sample := self._soak.measure())
            figures = ", ".join(f"{figure:.0f} {name}" for name, figure in sample.items())
            print(f"After {self._soak.counts['rounds']} rounds: {figures}", flush=True)

    def judge(self) -> bool:
        """Prints each figure for the middle third and the last. Returns whether all are level."""
        third, all_level = len(self._samples) // 3, True
        for name, (share, amount) in LEEWAY.items():
            middle, last = (
                statistics.median(sample[name] for sample in part)
                for part in (self._samples[third : 2 * third], self._samples[2 * third :])
            )
            is_level = last <= middle * (1 + share) + amount
            verdict = "level" if is_level else "IT GROWS"
            print(f"{name}: {middle:.0f} in the middle third, {last:.0f} in the last: {verdict}")
            all_level &= is_level
        return all_level
