"""Regular expressions from callers. They run on the event loop, so one that takes too long is stopped."""

import re

from callboard.errors import Refusal
from callboard.system.signals import alarm

# Seconds of processor time for one search.
TIMEOUT = 0.1
# Bytes of output between two searches. Of a flood, the last are kept.
MOST_UNREAD = 128 << 10

# Colours, erasing to the line's end, and titles and links: none of them moves the cursor.
_STYLING = re.compile(r"\x1b\[[\d;:]*m|\x1b\[0?K|\x1b\(B|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)")
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


class PrintedLines:
    """The plain lines that a program prints, which may scroll away between two looks at its screen."""

    def __init__(self, *, is_mid_line: bool) -> None:
        self._unread, self._lacks_its_start = bytearray(), is_mid_line

    def add(self, output: bytes) -> None:
        self._unread += output
        if len(self._unread) > MOST_UNREAD:
            del self._unread[:-MOST_UNREAD]
            self._lacks_its_start = True

    def take(self, cols: int) -> str:
        """The lines that have ended since the last call, wrapped. One that moves the cursor is left out."""
        whole, ended, self._unread = self._unread.rpartition(b"\n")
        if not ended:
            return ""
        lines = _STYLING.sub("", whole.decode(errors="replace")).split("\n")[self._lacks_its_start :]
        self._lacks_its_start = False
        shown = (line.rstrip("\r").rpartition("\r")[2] for line in lines)
        plain = (line.expandtabs().rstrip() for line in shown if not _CONTROL.search(line))
        return "\n".join(line[at : at + cols] for line in plain for at in range(0, len(line) or 1, cols))


def compiled(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern, re.MULTILINE)
    except (re.error, OverflowError, RecursionError) as error:
        raise Refusal("bad_params", f"The pattern is no regular expression: {error}.") from None


def search(pattern: re.Pattern[str], text: str) -> str | None:
    """`re` holds the interpreter's lock, so a thread would not help. It does look out for signals."""
    searching = True

    def give_up() -> None:
        if searching:
            raise Refusal("slow_pattern", "The pattern takes too long to match. Avoid nested repeats.")

    with alarm(TIMEOUT, give_up):
        try:
            found = pattern.search(text)
        finally:
            searching = False
    return found[0] if found else None
