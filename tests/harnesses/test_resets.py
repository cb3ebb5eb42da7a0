from datetime import UTC, datetime

import pytest

from callboard.harnesses.resets import reset_time

NOW = datetime(2026, 12, 30, 14, 0, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("You've hit your 5-hour limit · resets 3:39pm (UTC)", "2026-12-30T15:39:00"),
        ("resets 9am (Europe/Berlin)", "2026-12-31T08:00:00"),
        ("resets 12am (UTC)", "2026-12-31T00:00:00"),
        ("resets 2pm (UTC)", "2026-12-30T14:00:00"),
        ("resets Jan 2, 10am (UTC)", "2027-01-02T10:00:00"),
        ("try again at Jan 2nd, 2027 1:29 PM UTC.", "2027-01-02T13:29:00"),
        ("Access resets at 16:38 UTC", "2026-12-30T16:38:00"),
        ("Your quota will reset after 1h2m3s.", "2026-12-30T15:02:33"),
        ("Try again in 2 days 3 hours", "2027-01-01T17:00:30"),
        ("limited until 2026-12-31T01:00:00+01:00", "2026-12-31T00:00:00"),
        ("429 Too many requests", None),
        ("resets 99:99", None),
    ],
)
def test_reset_time(message, expected):
    assert reset_time(message, NOW) == (expected and datetime.fromisoformat(expected + "Z"))
