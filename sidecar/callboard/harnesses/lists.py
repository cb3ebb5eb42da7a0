"""Reads a screen that waits and that no rule knows: its title, and the items of its list with a pointer."""

import re
from dataclasses import dataclass

from callboard.core.evidence import AskContent
from callboard.core.model import Choice
from callboard.harnesses.menus import POINTERS, plain, unframed

_ROW = re.compile(rf"(?P<lead> *(?:(?P<pointer>[{POINTERS}]) +|[↑↓] +)?)(?P<text>\S.*)")
_NUMBERED = re.compile(r"(?P<number>[1-9]\d?)[.)] +(?P<label>\S.*)")
_BOX = re.compile(r"(?:\[ \]|[◻☐]|(?P<ticked>\[[x✔✓]\]|[◼☑☒])) +(?P<label>.*)")
# The edge of a dialog. Unlike that of a box inside it, it starts at the left.
_EDGE = re.compile(r" ?(?:[╭╰]─|[─━▔▀▄]{10})")
_SCROLL_MARK = re.compile(r" *(?:[↑↓▲▼](?: \d+ more\b.*)?)?")
_HINT = re.compile(
    r"""(?ix) \bpress\ (?:enter|esc|any\ key)\b | [(\[]y(?:es)?/no?[)\]] | ↑/?↓ | :\ enter\b
    | \b(?:enter|esc)\ to\ (?!interrupt)\w+
    | (?:^\ *|·\ |\ \ )(?:enter|esc)\ (?!interrupt|again)[a-z]+(?:$|\ ·|\ \ )"""
)
_ICON = re.compile(r"^\W +(?=\w)")
_HINT_ROWS = 4
# This many empty rows part a dialog from what is above it.
_GAP = 3
# A label of more characters than this may go on in the next row.
_WRAPS_AFTER = 24
_UNTITLED = "It waits at a screen"


@dataclass(slots=True)
class _Row:
    index: int
    column: int
    text: str
    pointer: str


@dataclass(slots=True)
class _Item:
    id: str
    text: str
    row: _Row
    more: str = ""


def read(lines: list[str]) -> AskContent | None:
    """For a screen that shows no input box."""
    rows = _rows(_dialog_in(lines))
    filled = [unframed(line) for line in lines if line and not _EDGE.match(line) and unframed(line)]
    hints = [row for row in rows if _HINT.search(row.text)]
    items = _numbered(rows) or _unnumbered([row for row in rows if row not in hints], has_hint=bool(hints))
    if not items and not any(map(_HINT.search, filled[-_HINT_ROWS:])):
        return None
    above = [row for row in rows if not items or row.index < items[0].row.index]
    content = AskContent(kind="dialog", text=_UNTITLED)
    if above and above[0] not in hints:
        content.text = re.split("  +", _ICON.sub("", above.pop(0).text))[0]
    content.detail = plain("\n".join(" " * row.column + row.text for row in above))
    _add_choices(content, items, " ".join(row.text for row in hints).lower())
    return content


def _dialog_in(lines: list[str]) -> list[str]:
    """The lowest part of the screen that has more than hints at keys, without its frame or a preview."""
    start, gap, has_content = 0, 0, False
    for index in reversed(range(len(lines))):
        text = unframed(lines[index])
        gap = 0 if lines[index] else gap + 1
        if has_content and (_EDGE.match(text) or gap >= _GAP):
            start = index + 1
            break
        has_content |= not (_EDGE.match(text) or _SCROLL_MARK.fullmatch(text) or _HINT.search(text))
    part = ["" if _EDGE.match(line) else unframed(line) for line in lines[start:]]
    preview = next((line.index("┌") for line in part if "┌" in line[20:]), None)
    return [line[:preview].rstrip() for line in part]


def _rows(lines: list[str]) -> list[_Row]:
    found = ((index, _ROW.fullmatch(line)) for index, line in enumerate(lines))
    return [
        _Row(index, len(row["lead"]), row["text"], row["pointer"] or "")
        for index, row in found
        if row and not _SCROLL_MARK.fullmatch(row[0]) and plain(row[0])
    ]


def _numbered(rows: list[_Row]) -> list[_Item]:
    """The last run of numbers that count up. A list that scrolls need not start at 1."""
    runs: list[list[_Item]] = []
    for before, row in zip([None, *rows], rows, strict=False):
        last = runs[-1][-1] if runs else None
        if found := _NUMBERED.fullmatch(row.text):
            if not (last and int(found["number"]) == int(last.id) + 1):
                runs.append([])
            runs[-1].append(_Item(found["number"], found["label"], row))
        elif last and before and _continues(last, before, row):
            last.more = f"{last.more} {row.text}".strip()
    pointed = [run for run in runs if len(run) > 1 and sum(bool(item.row.pointer) for item in run) == 1]
    return pointed[-1] if pointed else []


def _unnumbered(rows: list[_Row], *, has_hint: bool) -> list[_Item]:
    """Replies and earlier prompts have such marks too, so the pointer has to be the only one."""
    pointed = [row for row in rows if row.pointer]
    if len(pointed) != 1:
        return []
    # A text field and a reply start with these marks as well.
    column, is_common_mark = pointed[0].column, pointed[0].pointer in ">●"
    blocks: list[list[_Item]] = []
    for before, row in zip([None, *rows], rows, strict=False):
        last = blocks[-1][-1] if blocks else None
        if row.column == column and row.text[0] not in "⎿└":
            if not (last and before and row.index == before.index + 1 and before.column >= column):
                blocks.append([])
            blocks[-1].append(_Item("", row.text, row))
        elif last and before and _continues(last, before, row):
            last.more = f"{last.more} {row.text}".strip()
    items = next((block for block in blocks if any(item.row.pointer for item in block)), [])
    if len(blocks) > 1 and items and items[0].row.pointer and rows[0].column < column:
        # Where empty rows part the items, each has its description under it.
        items = [
            _Item("", first.text, first.row, " ".join(each.text for each in rest)) for first, *rest in blocks
        ]
    for number, item in enumerate(items, 1):
        item.id = str(number)
    ends_the_screen = (
        len(items) > 1 and rows[-1].column >= column and rows[-1].index - items[-1].row.index < 2
    )
    if len(items) == 1 and is_common_mark:
        return []
    return items if has_hint or ends_the_screen else []


def _continues(item: _Item, before: _Row, row: _Row) -> bool:
    follows = before is item.row or (bool(item.more) and item.more.endswith(before.text))
    return follows and row.index == before.index + 1 and row.column > item.row.column


def _add_choices(content: AskContent, items: list[_Item], hints: str) -> None:
    boxes = [_BOX.fullmatch(item.text) for item in items]
    # Enter on a ticked list confirms all its ticks, so that is a choice of several or none at all.
    content.multi_select = bool(items) and all(boxes) and "space" in hints and "enter" in hints
    if any(boxes) and not content.multi_select:
        content.detail = "\n".join([content.detail, *(item.text for item in items)]).strip()
        return
    for item, box in zip(items, boxes, strict=True):
        label, _, beside = (box["label"] if box else item.text).partition("  ")
        description = " ".join(f"{beside} {item.more}".split())
        if not beside and len(label) > _WRAPS_AFTER and description[:1].islower():
            label, description = f"{label} {description}", ""
        content.choices.append(Choice(id=item.id, label=label, description=description))
        content.pointer = item.id if item.row.pointer else content.pointer
        content.ticked += [item.id] if box and box["ticked"] else []
