"""When a changed session is published, and who waits for it to change."""

import asyncio
from collections.abc import Callable, Container

Condition = Callable[[], object]


class Publisher:
    def __init__(self, publish: Callable[[bool], None]) -> None:
        """`publish` is told whether the record must be stored."""
        self._publish, self._loop = publish, asyncio.get_running_loop()
        self.must_store = False
        self._scheduled: asyncio.Handle | None = None
        self._waiters: dict[asyncio.Future[None], Condition] = {}

    def changed(self) -> None:
        """Something in the record changed that is not evidence."""
        self.must_store = True
        self.publish_soon()

    def publish_soon(self) -> None:
        self._scheduled = self._scheduled or self._loop.call_soon(self.publish)

    def publish(self) -> None:
        self.cancel()
        store, self.must_store, self._scheduled = self.must_store, False, None
        self._publish(store)
        self.wake()

    def cancel(self) -> None:
        if self._scheduled:
            self._scheduled.cancel()

    async def until(self, condition: Condition, timeout: float | None) -> bool:
        """Returns whether it came true in time. Every change tests it, so no passing state is missed."""
        if condition():
            return True
        waiter = self._loop.create_future()
        self._waiters[waiter] = condition
        try:
            await asyncio.wait([waiter], timeout=timeout)
            return waiter.done()
        finally:
            del self._waiters[waiter]

    def wake(self, only: Container[Condition] | None = None) -> None:
        for waiter, condition in list(self._waiters.items()):
            if (only is None or condition in only) and not waiter.done() and condition():
                waiter.set_result(None)
