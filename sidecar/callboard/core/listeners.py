"""Telling several listeners of a change, so that a fault in one keeps it from none of the others."""

import logging
from collections.abc import Callable
from typing import Generic, ParamSpec

log = logging.getLogger(__name__)

P = ParamSpec("P")


class Listeners(list[Callable[P, object]], Generic[P]):
    def tell(self, *args: P.args, **kwargs: P.kwargs) -> None:
        # A copy, since a listener may remove itself.
        for listener in tuple(self):
            guarded(listener, *args, **kwargs)


def guarded(listener: Callable[P, object], /, *args: P.args, **kwargs: P.kwargs) -> None:
    try:
        listener(*args, **kwargs)
    except Exception:
        log.exception("A listener failed.")
