"""Finds, in a harness's message, when a usage limit lifts."""

import re
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from callboard.core.evidence import AskContent

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_LEAD = r"(?i)\b(?:resets?|again|retry|until)\b"
_ISO = re.compile(_LEAD + r"\D{0,20}(\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d))")
_SPAN = re.compile(_LEAD + r"\D{0,12}\b(?:in|after) ((?:[\d.]{1,12} ?[dhms][a-z]*[, ]*(?:and )?)+)")
_CLOCK = re.compile(
    _LEAD + rf"\D{{0,12}}?(?:(?P<month>{'|'.join(_MONTHS)})\w* (?P<day>\d\d?)\w*,? (?:\d{{4}},? )?(?:at )?)?"
    r"(?P<hour>\d\d?)(?=:\d\d| ?[ap]m)(?::(?P<minute>\d\d))? ?(?P<half>[ap]m)?"
    r"(?: \(?(?P<zone>UTC|\w+/[\w/+-]+))?"
)
_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}


def failure(message: str, *, is_limit: bool) -> AskContent:
    resets_at = reset_time(message) if is_limit else None
    return AskContent(kind="limit" if is_limit else "failure", text=message, resets_at=resets_at)


def reset_time(message: str, now: datetime | None = None) -> datetime | None:
    now = now or datetime.now(UTC)
    try:
        if stamp := _ISO.search(message):
            return datetime.fromisoformat(stamp[1]).astimezone(UTC)
        if span := _SPAN.search(message):
            parts = re.findall(r"([\d.]+) ?(ms|[dhms])", span[1].lower())
            return now + timedelta(seconds=sum(float(count) * _UNITS.get(unit, 0) for count, unit in parts))
        if clock := _CLOCK.search(message):
            return _next(clock, now)
    except (ValueError, OverflowError):
        pass
    return None


def _next(clock: re.Match[str], now: datetime) -> datetime:
    local = now.astimezone(_zone(clock["zone"]))
    hour = int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"].lower() == "pm")
    then = local.replace(hour=hour, minute=int(clock["minute"] or 0), second=0, microsecond=0)
    # The message drops the seconds, so a time just past is today's.
    past = local - timedelta(minutes=2)
    if clock["month"]:
        then = then.replace(month=_MONTHS.index(clock["month"].lower()) + 1, day=int(clock["day"]))
        then = then.replace(year=then.year + (then < past))
    elif then < past:
        then += timedelta(days=1)
    return then.astimezone(UTC)


def _zone(name: str | None) -> tzinfo | None:
    try:
        return ZoneInfo(name) if name else None
    except ZoneInfoNotFoundError:
        return None
