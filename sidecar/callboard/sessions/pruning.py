"""Which ended sessions are too old or too many to keep."""

import time
from collections.abc import Iterable

from callboard.core.record import Record
from callboard.sessions.settings import Retention


def overdue(records: Iterable[Record], retention: Retention) -> list[Record]:
    """Those that wait to be restored don't count against the number."""
    ended = [record for record in records if record.state.exited and not _is_kept_for_good(record)]
    ended.sort(key=lambda record: -record.state.since)
    surplus = {
        record.id for record in [each for each in ended if not each.lifetime.restorable][retention.sessions :]
    }
    oldest = time.time() - retention.days * 86400
    return [record for record in ended if record.id in surplus or record.state.since < oldest]


def _is_kept_for_good(record: Record) -> bool:
    """A prompt that the session never took exists nowhere else."""
    return record.labels.favourite or record.lifetime.pinned is not None or bool(record.queue)
