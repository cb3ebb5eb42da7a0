"""How long to wait before trying again what keeps failing. The keeper imports this, so it stays light."""

import time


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

    def pause(self) -> float:
        if time.monotonic() > self._began + self._steady:
            self.reset()
        self._pause = min(2 * self._pause or self._first, self._longest)
        return self._pause
