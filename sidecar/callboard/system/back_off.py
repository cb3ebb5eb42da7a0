"""Waiting and trying again. Every command and the keeper import this, so it stays light."""

import time
from collections.abc import Callable


class BackOff:
    """In seconds. The pause doubles each time, and starts again after a try that lasted for `steady`."""

    def __init__(self, first: float, longest: float, *, steady: float) -> None:
        self._first, self._longest, self._steady = first, longest, steady
        self._pause = 0.0
        self._began = time.monotonic()

    def begin(self) -> None:
        self._began = time.monotonic()

    def reset(self) -> None:
        self._pause = 0

    def pause(self, *, at_fault: bool = True) -> float:
        """There is no pause after a try that ended by no fault of its own."""
        if not at_fault:
            self.reset()
            return 0
        if time.monotonic() > self._began + self._steady:
            self.reset()
        self._pause = min(2 * self._pause or self._first, self._longest)
        return self._pause


def wait_until(test: Callable[[], object], timeout: float, *, longest_pause: float = 0.02) -> bool:
    """Blocks until the test is true, for what no event tells of. Returns False if the time ran out."""
    give_up_at, back_off = time.monotonic() + timeout, BackOff(0.002, longest_pause, steady=timeout)
    while not test():
        if time.monotonic() >= give_up_at:
            return False
        time.sleep(back_off.pause())
    return True
