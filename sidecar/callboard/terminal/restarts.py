"""When a keeper starts the next sidecar."""

from callboard.system.back_off import BackOff

# In seconds. A keeper that no sidecar calls so soon after its start leaves again.
FIRST_CALL = 30


class Restarts(BackOff):
    def __init__(self) -> None:
        super().__init__(0.25, 30, steady=60)

    def pause_after(self, *, at_fault: bool) -> float:
        """There is no pause unless the sidecar died of a fault of its own."""
        if at_fault:
            return self.pause()
        self.reset()
        return 0
