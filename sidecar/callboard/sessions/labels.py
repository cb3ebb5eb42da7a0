"""What people and agents have said of a session: its name, its notes, its star and its mute."""

import asyncio
import time
from collections.abc import Callable
from typing import TypedDict, Unpack

from callboard.core.record import LabelsRecord
from callboard.core.work import Ancestor


class LabelFields(TypedDict, total=False):
    name: str | None
    inherited_title: str
    ancestor: Ancestor
    account_name: str | None
    context: str
    status_line: str
    favourite: bool
    hidden: bool


class Labels:
    def __init__(self, labels: LabelsRecord, changed: Callable[[], None]) -> None:
        self._labels, self._changed = labels, changed
        self._mute_timer: asyncio.TimerHandle | None = None

    def set(self, **fields: Unpack[LabelFields]) -> None:
        for name, value in fields.items():
            setattr(self._labels, name, value)
        self._changed()

    def mute(self, until: float) -> None:
        self._labels.muted_until = until
        self.watch_mute()

    def watch_mute(self) -> None:
        """The row says whether it is muted, so it is published again when that ends."""
        self.discard()
        if (left := self._labels.muted_until - time.time()) > 0:
            self._mute_timer = asyncio.get_running_loop().call_later(left, self.watch_mute)
        self._changed()

    def discard(self) -> None:
        if self._mute_timer:
            self._mute_timer.cancel()
