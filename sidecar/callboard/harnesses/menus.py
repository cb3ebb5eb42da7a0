"""Reads numbered menus off a screen, for a rule's dialog and for one that no rule knows."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from callboard.core.evidence import AskContent
from callboard.core.model import Choice

POINTERS = "❯›>●→▶▸"
_ITEM = re.compile(rf"(?P<lead>\s*(?P<pointer>[{POINTERS}])?\s*)(?P<number>[1-9])[.)]\s+(?P<label>\S.*)")
# In a list that scrolls, arrows stand in the pointer's column, and the numbers go past 9.
_SCROLLING_ITEM = re.compile(
    rf"(?P<lead> *(?:(?P<pointer>[{POINTERS}]) +|[↑↓] +)?)(?P<number>[1-9]\d?)[.)] +(?P<label>\S.*)"
)
_FRAME = re.compile(r"^\s*[│┃]|[│┃]\s*$")
_RULER = re.compile(r"[\s─━╌┄╭╮╰╯┌┐└┘▄▀]*")


@dataclass(slots=True)
class Item:
    id: str
    label: str
    selected: bool
    # The lines under it: a description, or the rest of a label that wrapped.
    more: str = ""
    row: int = 0


def unframed(line: str) -> str:
    """Without the sides of a box."""
    is_framed = "│" in line or "┃" in line
    return (_FRAME.sub(lambda side: " " * len(side[0]), line) if is_framed else line).rstrip()


def plain(text: str) -> str:
    """Without boxes, rulers and common indentation."""
    lines = [unframed(line) for line in text.split("\n")]
    lines = [line for line in lines if not line or not _RULER.fullmatch(line)]
    indent = min((len(line) - len(line.lstrip()) for line in lines if line), default=0)
    return "\n".join(line[indent:] for line in lines).strip("\n")


def read_menu(text: str) -> list[Item]:
    """The last run of items that counts up from 1."""
    runs = numbered_runs([unframed(line) for line in text.split("\n")])
    return runs[-1] if runs else []


def numbered_runs(lines: list[str], *, scrolls: bool = False) -> list[list[Item]]:
    """The runs of items that count up. Only in a list that scrolls can one start past 1."""
    runs: list[list[Item]] = []
    indent: int | None = None
    for row, line in enumerate(lines):
        found = (_SCROLLING_ITEM if scrolls else _ITEM).fullmatch(line)
        follows = found and runs and int(found["number"]) == int(runs[-1][-1].id) + 1
        if found and (follows or scrolls or found["number"] == "1"):
            runs += [] if follows else [[]]
            runs[-1].append(Item(found["number"], found["label"], bool(found["pointer"]), row=row))
            indent = len(found["lead"])
        elif indent is not None and line.startswith(" " * (indent + 1)) and not _RULER.fullmatch(line):
            runs[-1][-1].more = f"{runs[-1][-1].more} {line.strip()}".strip()
        else:
            indent = None
    return runs


def offer(content: AskContent, items: Iterable[Item]) -> None:
    """Give an ask these items as its choices, to be picked by moving the pointer."""
    for item in items:
        content.choices.append(Choice(id=item.id, label=item.label, description=item.more))
        content.pointer = item.id if item.selected else content.pointer
