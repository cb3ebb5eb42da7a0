"""When Python looks for garbage among old objects, which stops the event loop for as long as it takes."""

import gc
import sys

from callboard.system import limits

_NEVER = 2**31 - 1
# Memory has grown by this factor since the last full pass.
WORTH_A_PASS, OVERDUE = 1.25, 2


class Collector:
    """Young objects are left to Python. A full pass is due only after growth, and gives way to typing."""

    def __init__(self) -> None:
        # What was imported lives for good. Searching it would take a tenth of a second each time.
        gc.freeze()
        gc.set_threshold(*gc.get_threshold()[:2], _NEVER)
        gc.enable()
        self._blocks = sys.getallocatedblocks()

    def collect_if_due(self, *, is_typing: bool) -> None:
        # A Python that counts no blocks says 0, and so always gets its pass.
        if sys.getallocatedblocks() >= self._blocks * (OVERDUE if is_typing else WORTH_A_PASS):
            gc.collect()
            self._blocks = sys.getallocatedblocks()
        if not is_typing:
            limits.release_free_memory()
