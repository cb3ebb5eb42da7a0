"""A row as a list of cells, and its conversion to and from the VT of a `Picture`."""

import re
import unicodedata
from functools import lru_cache
from itertools import groupby, repeat
from operator import itemgetter
from typing import NamedTuple

PLAIN = "\x1b[m"
END_LINK = "\x1b]8;;\x1b\\"

EMPTY = "\0"  # A cell that was erased, or never written. Unlike a space, it takes no part in reflow.
TAIL = ""  # The cell that a wide character covers.


class Look(NamedTuple):
    sgr: str = PLAIN
    link: str = ""  # The OSC 8 that opens it.


class StyledCell(NamedTuple):
    """A cell as a program may mark a selection. Backgrounds can only be compared."""

    text: str
    is_bold: bool
    background: str


Cell = tuple[str, Look]
BLANK: Cell = (EMPTY, Look())

_TOKEN = re.compile(r"(\x1b\[[0-9;:]*m)|(\x1b\]8;[^\x1b]*\x1b\\)|\x1b\[(\d*)C|([ -~]+)|\x1b\[\d+X|(.)")


@lru_cache(4096)
def width(letter: str) -> int:
    if unicodedata.category(letter) in ("Mn", "Me", "Cf") and letter != "\xad":
        return 0
    return 2 if unicodedata.east_asian_width(letter) in "WF" else 1


def erased(count: int) -> str:
    """Draws empty cells in the pen's background."""
    return f"\x1b[{count}X\x1b[{count}C"


def skip_empty(drawing: str) -> str:
    if EMPTY not in drawing:
        return drawing
    return drawing.replace(EMPTY * 8, "\x1b[8C").replace(EMPTY, "\x1b[C")


def fill_empty(drawing: str) -> str:
    """Spaces where `skip_empty` moved the cursor, since moving stops at the edge and spaces wrap."""
    return drawing.replace("\x1b[8C", " " * 8).replace("\x1b[C", " ")


def draw(cells: list[Cell], *, wraps: bool) -> str:
    """A row that wraps is drawn solid, because it has to reach its last column."""
    parts: list[str] = []
    for (sgr, link), run in groupby(cells, itemgetter(1)):
        text = "".join(map(itemgetter(0), run))
        if wraps:
            text = text.replace(EMPTY, " ")
        elif sgr != PLAIN and EMPTY in text:
            text = re.sub(f"{EMPTY}+", lambda found: erased(len(found[0])), text)
        parts += (sgr, link, text, END_LINK if link else "")
    drawing = "".join(parts).removeprefix(PLAIN).rstrip(EMPTY)
    return skip_empty(drawing + PLAIN if "\x1b" in drawing else drawing)


def parse(drawing: str) -> list[Cell]:
    cells: list[Cell] = []
    look = Look()
    for token in _TOKEN.finditer(drawing):
        sgr, link, skipped, ascii_text, letter = token.groups()
        if sgr:
            look = Look(sgr, look.link)
        elif link:
            look = Look(look.sgr, "" if link == END_LINK else link)
        elif skipped is not None:
            cells += [(EMPTY, look)] * int(skipped or 1)
        elif ascii_text:
            cells += zip(ascii_text, repeat(look))
        elif letter and (size := width(letter)):
            cells += [(letter, look), (TAIL, look)][:size]
        elif letter and cells:
            base = -2 if cells[-1][0] == TAIL else -1
            cells[base] = (cells[base][0] + letter, look)
    return cells


def text_length(cells: list[Cell]) -> int:
    length = len(cells)
    while length and cells[length - 1][0] == EMPTY:
        length -= 1
    return length
