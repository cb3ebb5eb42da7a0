"""Codex's screen without what it draws around the conversation."""

import re
from collections import Counter
from dataclasses import replace

from callboard.core.evidence import AskContent
from callboard.harnesses.rules import View

# With some models these twinkle all over the empty input box.
_STARS = str.maketrans(dict.fromkeys("⠁⠂⠄⠈⠐⠠⡀⢀", " "))
_OTHER_FOCUS = re.compile(
    r"\b(?:esc|\^\w) (?:dismiss & )?close\b|^  (?:reverse|forward)-i-search:|^  \S+ select · \S+ ends\b"
)
_PAGE = re.compile(r"  (?:>_ (Session status)\b|(Warnings) · \d+ of \d+)")
# What tells each of the views that leave the input box on screen.
_VIEWS = {
    r"^  (?:reverse|forward)-i-search:.*\Z": "Search earlier prompts",
    r"^  \S+ select · \S+ ends\b.*\Z": "Copy from the conversation",
    r"\A(?:.*│)? Diff\b": "Diff",
}


def conversation_in(view: View) -> View:
    return _without_stars(_without_side_pane(view))


def open_page(view: View) -> AskContent | None:
    """One that takes the place of the input box, and has no list."""
    found = next(filter(None, map(_PAGE.match, reversed(view.lines))), None)
    return AskContent(kind="dialog", text=found[1] or found[2]) if found and _has_other_focus(view) else None


def open_view(view: View) -> AskContent | None:
    if not _has_other_focus(view):
        return None
    text = "\n".join(view.lines).strip("\n")
    titles = (title for sign, title in _VIEWS.items() if re.search(sign, text, re.MULTILINE))
    return AskContent(kind="dialog", text=next(titles, "A view is open in its terminal"))


def _has_other_focus(view: View) -> bool:
    """Whether keys go to a side pane, a search or a selection, though the input box shows."""
    return bool(_OTHER_FOCUS.search(next((line for line in reversed(view.lines) if line), "")))


def _without_side_pane(view: View) -> View:
    """One on the right, as /diff opens it."""
    if not view.lines or not all("│" in line for line in view.lines):
        return view
    ((edge, _),) = Counter(line.rindex("│") for line in view.lines).most_common(1)
    if edge < max(map(len, view.lines)) / 2:
        return view
    # Wide characters move the edge to the left in a row's text.
    ends = [line.rfind("│", 0, edge + 1) for line in view.lines]
    lines = [line[:end].rstrip() for line, end in zip(view.lines, ends, strict=True)]
    return replace(view, lines=lines, typed=lambda row: view.typed(row)[: ends[row]])


def _without_stars(view: View) -> View:
    box = max((row for row, line in enumerate(view.lines) if line.startswith("›")), default=len(view.lines))
    top = max(box - 1, 0)
    lines = view.lines[:top] + [line.translate(_STARS).rstrip() for line in view.lines[top:]]
    return replace(view, lines=lines, typed=lambda row: view.typed(row).translate(_STARS))
