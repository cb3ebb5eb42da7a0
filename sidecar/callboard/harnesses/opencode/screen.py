"""What the rules alone can't do with OpenCode's screen: its layers, and what only colour shows."""

import re
from dataclasses import replace

from callboard.core.evidence import AT_DIALOG, AskContent, Looked
from callboard.core.standard_asks import KEEP_WAITING
from callboard.core.text import cells
from callboard.harnesses import rules
from callboard.harnesses.opencode import popups
from callboard.harnesses.spec import Spec

_SIDEBAR_FOOT = re.compile(r"(?<=.{70}  )• OpenCode \S+$")
_SPINNER = re.compile("[⬝■]")
# With a --port, its server drops a connection after six idle seconds, even over an unread request.
_PROMPT_LOST = re.compile(
    r"┃  (?:Creating a session failed\.|Failed to send prompt +┃\n.*\n.*┃  ECONNRESET:)"
)
_NOTICE_ROWS = 6
# The columns from the input box's bar to its text.
_PADDING = 3
_SECOND_PAGES = ("Always allow", "Reject permission")


def read(spec: Spec, view: rules.View) -> Looked:
    prompt_lost = bool(_PROMPT_LOST.search("\n".join(view.lines[:_NOTICE_ROWS])))
    popup, view = popups.read(view), _without_sidebar(view)
    look = rules.read(spec, view)
    look.prompt_lost = prompt_lost
    if look.draft and _is_leftover(look.draft, spec, view):
        look.draft = ""
    if popup:
        # It takes the keys, though the input box or a dialog shows behind it.
        look.rules.append("a pop-up")
        look.screen, look.dialog, look.draft = AT_DIALOG, popup, None
    elif look.dialog and look.dialog.kind == "permission":
        popups.point_at_button(look.dialog, view)
    if look.failure:
        # The spinner shows between its words. It retries by itself, so a prompt would only be queued.
        look.failure.text, look.failure.choices = _SPINNER.sub(" ", look.failure.text), [KEEP_WAITING]
    return look


def is_second_page(dialog: AskContent) -> bool:
    """It asks to confirm what was chosen on the page before."""
    return dialog.kind == "permission" and dialog.text in _SECOND_PAGES


def _is_leftover(draft: str, spec: Spec, view: rules.View) -> bool:
    """It takes joined emoji for narrower than terminals draw them, and so never erases their last parts.

    Those stand apart from the start of the box, where the cursor of an empty one is.
    """
    box = rules.find(spec.input_box, view.lines) if spec.input_box else None
    if not box or any(character.isalnum() or "!" <= character <= "~" for character in draft):
        return False
    row = box.top + 1
    column = view.lines[row].index("┃") + _PADDING
    return view.cursor == (row, column) and not view.lines[row][column : column + 1].strip()


def _without_sidebar(view: rules.View) -> rules.View:
    """A wide terminal has one, on the same rows as dialogs and the input box."""
    foot = next(filter(None, map(_SIDEBAR_FOOT.search, view.lines[-3:])), None)
    if foot is None:
        return view
    edge = cells(foot.string[: foot.start()])
    lines = [_left_of(edge, line) for line in view.lines]
    return replace(view, lines=lines, typed=lambda row: _left_of(edge, view.typed(row)))


def _left_of(edge: int, line: str) -> str:
    for index, character in enumerate(line):
        if (edge := edge - cells(character)) < 0:
            return line[:index].rstrip()
    return line
