"""Times as clients get them, and keys that sort as plain strings."""

import re
import unicodedata
from datetime import UTC, datetime
from typing import get_args

from callboard.core.model import AskKind, Urgency


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(round(seconds, 3), UTC)


def ask_order(urgency: Urgency, opened_at: float, kind: AskKind, key: str) -> str:
    return f"{get_args(Urgency).index(urgency)}{rising(opened_at)}{get_args(AskKind).index(kind)}{key}"


def by_name(name: str) -> str:
    """The key ignores case and accents, and puts "agent 2" before "agent 10"."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    plain = "".join(each for each in letters if not unicodedata.combining(each))
    return re.sub(r"0*([0-9]+)", lambda number: f"{len(number[1]):03d}{number[1]}", plain)


def rising(seconds: float) -> str:
    return f"{round(seconds * 1000):014d}"


def falling(seconds: float) -> str:
    return rising(10**11 - seconds)
