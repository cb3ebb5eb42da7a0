"""SGR for the portable engine. pyte's own has no dim, no colons, and turns the palette into RGB."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

_SETS = {1: "1", 2: "2", 3: "3", 5: "5", 7: "7", 8: "8", 9: "9", 53: "53"}
_CLEARS = {22: {"1", "2"}, 23: {"3"}, 25: {"5"}, 27: {"7"}, 28: {"8"}, 29: {"9"}, 55: {"53"}}
_COLOURS = {3: "foreground", 9: "foreground", 4: "background", 10: "background", 5: "underline_colour"}


class Pen(NamedTuple):
    """Each part is kept as the SGR parameters that set it."""

    attributes: frozenset[str] = frozenset()
    underline: str = ""
    foreground: str = ""
    background: str = ""
    underline_colour: str = ""


@lru_cache(1024)
def parameters(pen: Pen) -> str:
    return ";".join(filter(None, ("0", *sorted(pen.attributes), *pen[1:])))


@lru_cache(1024)
def changed(pen: Pen, sgr: str) -> Pen:
    fields = iter(sgr.split(";"))
    for field in fields:
        code, *details = (int(part or 0) for part in field.split(":"))
        if code == 0:
            pen = Pen()
        elif code in _SETS:
            pen = pen._replace(attributes=pen.attributes | {_SETS[code]})
        elif code in _CLEARS:
            pen = pen._replace(attributes=pen.attributes - _CLEARS[code])
        elif code in (4, 21, 24):
            style = details[0] if details else {4: 1, 21: 2, 24: 0}[code]
            pen = pen._replace(underline="" if not style else f"4:{style}" if 1 < style < 6 else "4")
        elif code in (38, 48, 58):
            pen = _coloured(pen, code, _extended_colour(code, details or _colour_fields(fields)))
        elif code in (39, 49, 59):
            pen = _coloured(pen, code, "")
        elif code // 10 in (3, 4, 9, 10) and code % 10 < 8:
            pen = _coloured(pen, code, str(code))
    return pen


def is_dim(sgr: str) -> bool:
    return "2" in changed(Pen(), sgr).attributes


def _coloured(pen: Pen, code: int, colour: str) -> Pen:
    return pen._replace(**{_COLOURS[code // 10]: colour})  # type: ignore[arg-type]


def _colour_fields(fields: Iterator[str]) -> list[int]:
    numbers = (int(field.partition(":")[0] or 0) for field in fields)
    kind = next(numbers, 0)
    return [kind, *islice(numbers, 3 if kind == 2 else 1)]


def _extended_colour(code: int, details: list[int]) -> str:
    match details:
        case [5, index]:
            return f"{code};5;{index & 255}"
        case [2, *_, red, green, blue]:  # The form with colons may name a colour space first.
            return f"{code};2;{red & 255};{green & 255};{blue & 255}"
    return ""
