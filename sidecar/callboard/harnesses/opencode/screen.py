"""What the rules alone can't do with OpenCode's screen: its layers, and its buttons."""

import re
import unicodedata

from callboard.core.evidence import Looked, Need
from callboard.core.needs import KEEP_WAITING
from callboard.harnesses import rules
from callboard.harnesses.spec import Spec

_SIDEBAR_FOOT = re.compile(r"(?<=.{70}  )• OpenCode \S+$")
_POP_UP_HEAD = re.compile(r"\S {10,}esc(?:  |$)")
_SPINNER = re.compile("[⬝■]")
# Its server drops a connection after six idle seconds, and when busy does so over an unread request.
_PROMPT_LOST = re.compile(
    r"┃  (?:Creating a session failed\.|Failed to send prompt +┃\n.*\n.*┃  ECONNRESET:)"
)
_NOTICE_ROWS = 6
_SECOND_PAGES = ("Always allow", "Reject permission")


def read(spec: Spec, view: rules.View) -> Looked:
    prompt_lost = bool(_PROMPT_LOST.search("\n".join(view.lines[:_NOTICE_ROWS])))
    view = _without_sidebar(view)
    if any(map(_POP_UP_HEAD.search, view.lines)):
        # A pop-up such as the command list takes the keys, though the input box shows behind it.
        view = rules.View(view.title, [line.replace("┃", " ") for line in view.lines], view.typed)
    look = rules.read(spec, view)
    look.prompt_lost = prompt_lost
    if look.dialog:
        for choice in look.dialog.choices:
            look.dialog.keys[choice.id] = look.dialog.keys[choice.id] or _click(choice.label, view.lines)
    if look.failure:
        # The spinner shows between its words. It retries by itself, so a prompt would only be queued.
        look.failure.text, look.failure.choices = _SPINNER.sub(" ", look.failure.text), [KEEP_WAITING]
    return look


def is_second_page(dialog: Need) -> bool:
    """It asks to confirm what was chosen on the page before."""
    return dialog.kind == "permission" and dialog.text in _SECOND_PAGES


def _without_sidebar(view: rules.View) -> rules.View:
    """A wide terminal has one, on the same rows as dialogs and the input box."""
    foot = next(filter(None, map(_SIDEBAR_FOOT.search, view.lines[-3:])), None)
    if foot is None:
        return view
    edge = sum(map(_cells, foot.string[: foot.start()]))
    lines = [_left_of(edge, line) for line in view.lines]
    return rules.View(view.title, lines, lambda row: _left_of(edge, view.typed(row)))


def _left_of(edge: int, line: str) -> str:
    for index, character in enumerate(line):
        if (edge := edge - _cells(character)) < 0:
            return line[:index].rstrip()
    return line


def _cells(character: str) -> int:
    return 0 if unicodedata.combining(character) else 1 + (unicodedata.east_asian_width(character) in "WF")


def _click(label: str, lines: list[str]) -> str:
    """A mouse click on the lowest button with this label. It means that button, whichever is selected."""
    for row in reversed(range(len(lines))):
        if (column := lines[row].find(f" {label}")) >= 0:
            place = f"\x1b[<0;{column + 2};{row + 1}"
            return f"{place}M{place}m"
    return ""
