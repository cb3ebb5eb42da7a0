"""Reads a screen that waits and that no rule knows: its title, and the items of its list with a pointer."""

import re
from dataclasses import dataclass, replace

from callboard.core.evidence import AskContent
from callboard.harnesses.menus import POINTERS, Item, numbered_runs, offer, plain, unframed

_ROW = re.compile(rf"(?P<lead> *(?:(?P<pointer>[{POINTERS}]) +|[↑↓] +)?)(?P<text>\S.*)")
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


def read(lines: list[str]) -> AskContent | None:
    """For a screen that shows no input box."""
    dialog = _dialog_in(lines)
    rows = _rows(dialog)
    filled = [unframed(line) for line in lines if line and not _EDGE.match(line) and unframed(line)]
    hints = [row for row in rows if _HINT.search(row.text)]
    items = _numbered(dialog) or _unnumbered([row for row in rows if row not in hints], has_hint=bool(hints))
    if not items and not any(map(_HINT.search, filled[-_HINT_ROWS:])):
        return None
    above = [row for row in rows if not items or row.index < items[0].row]
    content = AskContent(kind="dialog", text=_UNTITLED)
    if above and above[0] not in hints:
        content.text = re.split("  +", _ICON.sub("", above.pop(0).text))[0]
    content.detail = plain("\n".join(" " * row.column + row.text for row in above))
    _add_choices(content, items, " ".join(row.text for row in hints).lower())
    return content


def _dialog_in(lines: list[str]) -> list[str]:
    """The lowest part of the screen that has more than hints at keys, without frame, preview or arrows."""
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
    part = [line[:preview].rstrip() for line in part]
    return ["" if _SCROLL_MARK.fullmatch(line) else line for line in part]


def _rows(lines: list[str]) -> list[_Row]:
    found = ((index, _ROW.fullmatch(line)) for index, line in enumerate(lines))
    return [
        _Row(index, len(row["lead"]), row["text"], row["pointer"] or "")
        for index, row in found
        if row and plain(row[0])
    ]


def _numbered(lines: list[str]) -> list[Item]:
    """The last run that has one pointer."""
    runs = reversed(numbered_runs(lines, scrolls=True))
    return next((run for run in runs if len(run) > 1 and sum(item.selected for item in run) == 1), [])


def _unnumbered(rows: list[_Row], *, has_hint: bool) -> list[Item]:
    """Replies and earlier prompts have such marks too, so the pointer has to be the only one."""
    pointed = [row for row in rows if row.pointer]
    if len(pointed) != 1:
        return []
    # A text field and a reply start with these marks as well.
    column, is_common_mark = pointed[0].column, pointed[0].pointer in ">●"
    blocks: list[list[Item]] = []
    # The last row of the newest item.
    bottom = None
    for before, row in zip([None, *rows], rows, strict=False):
        if row.column == column and row.text[0] not in "⎿└":
            if not (blocks and before and row.index == before.index + 1 and before.column >= column):
                blocks.append([])
            blocks[-1].append(Item("", row.text, bool(row.pointer), row=row.index))
            bottom = row.index
        elif row.column > column and row.index - 1 == bottom:
            blocks[-1][-1].more = f"{blocks[-1][-1].more} {row.text}".strip()
            bottom = row.index
    items = next((block for block in blocks if any(item.selected for item in block)), [])
    if len(blocks) > 1 and items and items[0].selected and rows[0].column < column:
        # Where empty rows part the items, each has its description under it.
        items = [replace(first, more=" ".join(each.label for each in rest)) for first, *rest in blocks]
    for number, item in enumerate(items, 1):
        item.id = str(number)
    ends_the_screen = len(items) > 1 and rows[-1].column >= column and rows[-1].index - items[-1].row < 2
    if len(items) == 1 and is_common_mark:
        return []
    return items if has_hint or ends_the_screen else []


def _add_choices(content: AskContent, items: list[Item], hints: str) -> None:
    boxes = [_BOX.fullmatch(item.label) for item in items]
    # Enter on a ticked list confirms all its ticks, so that is a choice of several or none at all.
    content.multi_select = bool(items) and all(boxes) and "space" in hints and "enter" in hints
    if any(boxes) and not content.multi_select:
        content.detail = "\n".join([content.detail, *(item.label for item in items)]).strip()
        return
    for item, box in zip(items, boxes, strict=True):
        item.label, _, beside = (box["label"] if box else item.label).partition("  ")
        item.more = " ".join(f"{beside} {item.more}".split())
        if not beside and len(item.label) > _WRAPS_AFTER and item.more[:1].islower():
            item.label, item.more = f"{item.label} {item.more}", ""
        content.ticked += [item.id] if box and box["ticked"] else []
    offer(content, items)
