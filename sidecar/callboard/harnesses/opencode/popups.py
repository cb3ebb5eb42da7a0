"""Pop-ups and buttons. Only colour shows where a pop-up ends, and what in it is selected."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise

from msgspec import structs

from callboard.core.evidence import AskContent
from callboard.core.model import Choice
from callboard.harnesses.menus import Item, offer, plain
from callboard.harnesses.rules import View

# An ask's memo, for one that has a pointer.
LIST, BUTTONS = "list", "buttons"

_Cells = Sequence[tuple[str, bool, str]]
_HEAD = re.compile(r"\S {2,}esc(?:/enter)?(?:  |$)")
_FAR_ESC = re.compile(r" {10,}esc(?:/enter)?(?:  |$)")
_TITLE = re.compile(r" {2,4}(\S.*?) {2,}esc(?:/enter)? {2,4}")
# In a list's row, these columns are for the mark of the current item, or a spinner.
_GUTTER = 4


def read(view: View) -> AskContent | None:
    for top, line in enumerate(view.lines):
        if not _HEAD.search(line):
            continue
        if found := _panel(view, top):
            title, rows, colour = found
            content = AskContent(kind="dialog", text=title)
            if not _add_list(content, rows, colour):
                rows = rows[:-1] if _add_buttons(content, rows) else rows
                content.detail = plain("\n".join(map(_text, rows)))
            return content
        if title := _bold_title(view.styled(top)):
            # In a transparent theme what is behind it shows through, so its items can't be read.
            return AskContent(kind="dialog", text=title)
    return None


def point_at_button(content: AskContent, view: View) -> None:
    """For a dialog whose choices are buttons, side by side in its lowest row that has them all."""
    labels = [choice.label for choice in content.choices]
    for row in reversed(range(len(view.lines))):
        if re.search(" +".join(map(re.escape, labels)), view.lines[row]):
            _point(content, view.styled(row))
            return


def as_first_seen(first: AskContent, now: AskContent) -> AskContent:
    """A list scrolls as its pointer moves. This gives the items that it had, with the pointer among them."""
    old, new = ([(each.label, each.description) for each in content.choices] for content in (first, now))
    if first.text != now.text or not now.pointer or old == new:
        return now
    at = int(now.pointer) - 1

    def fits(shift: int) -> bool:
        return all(item == old[here + shift] for here, item in enumerate(new) if 0 <= here + shift < len(old))

    fitting = [place for place in range(len(old)) if fits(place - at)]
    return structs.replace(first, pointer=str(fitting[0] + 1)) if len(fitting) == 1 else now


def _panel(view: View, top: int) -> tuple[str, list[_Cells], str] | None:
    """Its title, its rows below that up to the last with text, and its background."""
    left = 0
    for colour, group in groupby(view.styled(top), key=lambda cell: cell[2]):
        head = list(group)
        title = _TITLE.fullmatch("".join(cell[0] for cell in head))
        if title and next(is_bold for text, is_bold, _ in head if text.strip()):
            below = (view.styled(row)[left : left + len(head)] for row in range(top + 1, len(view.lines)))
            rows = list(next(groupby(below, key=lambda row: row[0][2]), ("", ()))[1])
            while rows and not _text(rows[-1]):
                rows.pop()
            return title[1], rows, colour
        left += len(head)
    return None


def _bold_title(row: _Cells) -> str:
    runs = [(is_bold, _text(list(cells))) for is_bold, cells in groupby(row, key=lambda cell: cell[1])]
    titles = (text for (is_bold, text), (_, after) in pairwise(runs) if is_bold and _FAR_ESC.match(after))
    return next(titles, "").strip()


def _add_list(content: AskContent, rows: list[_Cells], colour: str) -> bool:
    def is_selected(row: _Cells) -> bool:
        return row[1][2] != colour != row[-2][2]

    def is_heading(row: _Cells) -> bool:
        return not is_selected(row) and all(is_bold for text, is_bold, _ in row if text.strip())

    if sum(map(is_selected, rows)) != 1:
        return False
    groups = [list(group) for has_text, group in groupby(rows, key=lambda row: bool(_text(row))) if has_text]
    has_search = len(groups[0]) == 1 and not (is_selected(groups[0][0]) or is_heading(groups[0][0]))
    first, *others = groups[has_search:]
    # Each later group of items has a heading. What has none is the footer.
    listed = [*first, *(row for group in others if is_heading(group[0]) for row in group)]
    for number, row in enumerate((row for row in listed if not is_heading(row)), 1):
        label, _, beside = _text(row[_GUTTER:]).strip().partition("  ")
        offer(content, [Item(str(number), label, is_selected(row), beside.strip())])
    content.choices, content.memo = (content.choices, LIST) if content.pointer else ([], None)
    return bool(content.pointer)


def _add_buttons(content: AskContent, rows: list[_Cells]) -> bool:
    """They are at the right of its last row."""
    if not rows or not _text(rows[-1]).startswith(" " * (len(rows[-1]) // 3)):
        return False
    labels = re.split("  +", _text(rows[-1]).strip())
    content.choices = [Choice(id=str(number), label=label) for number, label in enumerate(labels, 1)]
    _point(content, rows[-1])
    content.choices = content.choices if content.pointer else []
    return bool(content.pointer)


def _point(content: AskContent, row: _Cells) -> None:
    """At the one button whose background is not that of the others and of the row."""
    text = "".join(cell[0][:1] or "\0" for cell in row)
    places = [text.find(choice.label) for choice in content.choices]
    if min(places) < 0:
        return
    colours = [row[place][2] for place in places]
    usual = _commonest([_commonest([cell[2] for cell in row]), *colours])
    marked = [choice.id for choice, colour in zip(content.choices, colours, strict=True) if colour != usual]
    if len(marked) == 1:
        content.pointer, content.memo = marked[0], BUTTONS


def _commonest(colours: list[str]) -> str:
    return Counter(colours).most_common(1)[0][0]


def _text(cells: _Cells) -> str:
    return "".join(cell[0] for cell in cells).rstrip()
