"""Work that can wait, and of which much may fall due at once."""

import asyncio
from collections.abc import Callable

# After each chore, the event loop is left alone for this many times as long as it took.
REST = 3


class Chores:
    """They are done one at a time and in order, so that keys and asks get through between them."""

    def __init__(self) -> None:
        self._waiting: dict[Callable[[], object], None] = {}
        self._turn: asyncio.Handle | None = None

    def add(self, chore: Callable[[], object]) -> None:
        self._waiting[chore] = None
        self._turn = self._turn or asyncio.get_running_loop().call_soon(self._do_next)

    def cancel(self, chore: Callable[[], object]) -> None:
        self._waiting.pop(chore, None)

    def _do_next(self) -> None:
        if not self._waiting:
            self._turn = None
            return
        loop, chore = asyncio.get_running_loop(), next(iter(self._waiting))
        del self._waiting[chore]
        began = loop.time()
        try:
            chore()
        finally:
            self._turn = loop.call_later((loop.time() - began) * REST, self._do_next)
