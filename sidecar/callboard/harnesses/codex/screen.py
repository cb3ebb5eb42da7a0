"""Codex's screen without what it draws around the conversation."""

import re
from collections import Counter
from dataclasses import replace

from callboard.harnesses.rules import View

# With some models these twinkle all over the empty input box.
_STARS = str.maketrans(dict.fromkeys("⠁⠂⠄⠈⠐⠠⡀⢀", " "))
_OTHER_FOCUS = re.compile(r"\b(?:esc|\^\w) (?:dismiss & )?close\b|^  (?:reverse|forward)-i-search:")


def conversation_in(view: View) -> View:
    return _without_stars(_without_side_pane(view))


def has_other_focus(view: View) -> bool:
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
