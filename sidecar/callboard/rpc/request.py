"""One call on a connection of its own."""

import contextlib
import socket
import time
from typing import Any

from callboard.errors import Refusal, in_seconds
from callboard.rpc.connection import Connection, Lost, ensure
from callboard.rpc.schema import Schema
from callboard.system.home import Home

# In seconds. The sidecar gets this long after a timeout to give its own refusal, which says more.
GRACE, TICK = 2, 0.25


class Request:
    def __init__(self, home: Home, method: Schema, params: dict[str, Any], client: str = "cli") -> None:
        self._home, self._method, self._params, self._client = home, method, dict(params), client
        self._connection: Connection | None = None
        self._cancelled = False

    def result(self) -> Any:
        """Its timeout holds whatever the sidecar does, and covers finding or starting one."""
        timeout = self._params.get("timeout")
        # Without that role, a timeout is for each of the verb's steps.
        is_for_the_call = any(param.get("x-role") == "timeout" for param in self._method["params"])
        # The sidecar refuses any other value.
        if is_for_the_call and isinstance(timeout, int | float) and timeout >= 0:
            return self._call_within(timeout)
        return self._call(None)

    def cancel(self) -> None:
        """Call this from another thread. The sidecar ends a call whose caller has left."""
        self._cancelled = True
        if self._connection:
            with contextlib.suppress(OSError):
                self._connection.socket.shutdown(socket.SHUT_RDWR)

    def _call_within(self, timeout: float) -> Any:
        import threading

        outcome: list[Any] = []

        def call() -> None:
            try:
                outcome.append(self._call(give_up_at))
            except Exception as error:
                outcome.append(error)

        give_up_at, grace = time.monotonic() + timeout, float(GRACE)
        (thread := threading.Thread(target=call, daemon=True)).start()
        try:
            # The grace is counted in ticks, so that a command that was suspended still reads its reply.
            while not outcome and grace > 0:
                grace -= TICK * (time.monotonic() > give_up_at)
                thread.join(TICK)
            if not outcome:
                effect = " Check what took effect." if self._connection else ""
                cause = f"The sidecar gave no answer in {in_seconds(timeout)}.{effect}"
                raise Refusal("timeout", f"{cause} If this goes on, `callboard doctor` has the cure.")
        finally:
            self.cancel()
        if isinstance(outcome[0], Exception):
            raise outcome[0]
        return outcome[0]

    def _call(self, give_up_at: float | None) -> Any:
        """If the sidecar is lost meanwhile, a verb that is safe to repeat goes to the next one."""
        while True:
            connection = self._connection = ensure(self._home, self._client)
            try:
                if self._cancelled:
                    raise Lost
                if give_up_at is not None:
                    left = max(0, give_up_at - time.monotonic())
                    # The sidecar's refusal quotes the figure, so a short delay leaves it as it was given.
                    if left < self._params["timeout"] - GRACE / 2:
                        self._params["timeout"] = round(left, 1)
                return connection.call(self._method["name"], self._params)
            except Lost:
                if self._cancelled or not self._method.get("x-repeatable"):
                    raise
            finally:
                connection.close()
