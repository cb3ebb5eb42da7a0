"""Codex's pickers. They have no frame, so their bold title and bold current item tell them from the rest."""

import re
from itertools import takewhile

from callboard.core.evidence import AskContent
from callboard.harnesses.menus import Item, offer, plain
from callboard.harnesses.rules import View

# It may wrap between a key and its word.
_FOOTER = re.compile(r"(?:^  |· )\S+ (?:back|close|cancel)\b|^  (?:back|close|cancel)$")
# It floats over the conversation, while the input box still shows below it.
_POPUP_FOOTER = re.compile(r"(?<=..  )\S+ select · \S+ back\b")
_NO_LIST = re.compile(r"\S (?:submit|details) · ")
_SESSIONS = re.compile(r" (?:Resume|Fork) a previous session")
# Enter saves all their ticks and their order, of which the screen shows only a part.
_ORDERED = re.compile(r"Configure (?:Status Line|Terminal Title)")
_POINTED = re.compile(r" *› (?=\S)")
_NUMBERED = re.compile(r"› \d+\. ")
_ITEM = re.compile(r"(?:(?P<number>\d+)\. )?(?:\[(?P<tick>[ x])\] )?(?P<text>.*)")
_AGE = re.compile(r"^(?:\w+ ago|\w+ \w+ ago|now)  +")
_SEARCH = re.compile(r" *Type to (?:search|filter)")
_FOOTER_ROWS = 2


def read(view: View) -> AskContent | None:
    lines = view.lines
    filled = [row for row, line in enumerate(lines) if line]
    if filled and _SESSIONS.match(lines[filled[0]]):
        pointer = _pointer(lines)
        items = [_AGE.sub("", item) for item in _items(lines, pointer)[1]] if pointer else []
        return _content(lines[filled[0]], "", items, pointer and _place(lines, pointer))
    for row in reversed(filled):
        if row in filled[-_FOOTER_ROWS:] and _FOOTER.search(lines[row]):
            return _picker(view, lines[: row + 1], 0)
        if found := _POPUP_FOOTER.search(lines[row]):
            cells = [text for text, _, _ in view.styled(row)]
            left = next((at for at in range(len(cells)) if "".join(cells[at:]).startswith(found[0])), 2) - 2
            return _picker(view, [_between(view, each, left) for each in range(row + 1)], left)
    # A numbered list is one whatever its footer says.
    pointer = _pointer(lines)
    return _picker(view, [*lines, ""], 0) if pointer and _NUMBERED.match(lines[pointer]) else None


def _picker(view: View, lines: list[str], left: int) -> AskContent | None:
    """`lines` start at the column `left`, and end with the footer."""

    def is_bold(row: int) -> bool:
        cells = view.styled(row)[left + 2 : left + 3]
        return any(bold and text.strip() for text, bold, _ in cells)

    pointer = _pointer(lines)
    # An earlier prompt has the same mark, but the conversation goes on under it.
    if pointer is None or any(line.startswith(("• ", "■ ")) for line in lines[pointer:]):
        return None
    top, items = _items(lines, pointer)
    # The others are text fields, empty lists and the input box itself.
    is_list = any(bold and text.strip() for text, bold, _ in view.styled(pointer)[left + 2 :])
    title = next((row for row in reversed(range(top if is_list else pointer)) if is_bold(row)), None)
    if title is None or not (is_list or _NO_LIST.search(" ".join(lines[-_FOOTER_ROWS:]))):
        return None
    end = top if is_list else pointer
    while title and is_bold(title - 1):
        title -= 1
    heading = list(takewhile(is_bold, range(title, end)))
    below = lines[title + len(heading) : end]
    about = (line for line in below if not _SEARCH.match(line) and line[:1] != "↑")
    text = " ".join(lines[row].strip() for row in heading)
    has_choices = is_list and not _ORDERED.match(text)
    return _content(text, plain("\n".join(about)), items if has_choices else [], _place(lines, pointer))


def _between(view: View, row: int, left: int) -> str:
    """A popup is in the middle."""
    cells = view.styled(row)
    return "".join(text for text, _, _ in cells[left : len(cells) - left]).rstrip()


def _pointer(lines: list[str]) -> int | None:
    return next((row for row in reversed(range(len(lines))) if _POINTED.match(lines[row])), None)


def _items(lines: list[str], pointer: int) -> tuple[int, list[str]]:
    """The first row of the list, and its items, each with the rows that go on with it."""
    column = lines[pointer].index("›") + 2

    def is_listed(row: int) -> bool:
        line = lines[row]
        return row == pointer or (bool(line) and not line[:column].strip() and not _SEARCH.match(line))

    top = min(takewhile(is_listed, range(pointer, -1, -1)))
    items: list[str] = []
    for row in takewhile(is_listed, range(top, len(lines) - 1)):
        text = lines[row][column:]
        if text.startswith(" ") and items:
            items[-1] += f" {text.strip()}" if "  " in items[-1] else f"  {text.strip()}"
        elif not text.startswith((" ", "─")):
            items.append(text)
    return top, items


def _place(lines: list[str], pointer: int) -> int:
    """Of the current item, counted from 1."""
    return len(_items([*lines[: pointer + 1], ""], pointer)[1])


def _content(title: str, detail: str, items: list[str], place: int | None) -> AskContent:
    content = AskContent(kind="dialog", text=title.strip(), detail=detail)
    parts = [found for item in items if (found := _ITEM.fullmatch(item))]
    columns = [re.split("  +", found["text"]) for found in parts]
    # Some tables have a group's name first.
    width = 1 if len({first for first, *_ in columns}) == len(columns) else 2
    for number, (found, cells) in enumerate(zip(parts, columns, strict=True), 1):
        # Beside any other list there may be a preview.
        description = " ".join(cells[width:]) if found["number"] or found["tick"] else ""
        item = Item(found["number"] or str(number), " ".join(cells[:width]), number == place, description)
        offer(content, [item])
        content.ticked += [item.id] * (found["tick"] == "x")
    content.multi_select = bool(parts) and all(found["tick"] for found in parts)
    return content
