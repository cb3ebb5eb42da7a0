"""What the model can reply, in no vendor's shape."""

from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Call:
    """One use of a tool, by the harness's own name for it. One that takes bare text has that as `input`."""

    tool: str
    input: dict[str, Any]


@dataclass(frozen=True)
class Reply:
    """One message. With `hold` set it stays unfinished until the test releases that name."""

    text: str = ""
    calls: tuple[Call, ...] = ()
    hold: str | None = None


@dataclass(frozen=True)
class Failure:
    """An HTTP error in place of a message."""

    kind: Literal["error", "overload", "auth", "limit"]
