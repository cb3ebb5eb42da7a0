"""Tells the hints and suggestions in Claude Code's empty input box from a draft."""

from dataclasses import replace

from callboard.harnesses.rules import View

# The length of the mark and the space after it.
_MARK = 2


def all_dim(view: View) -> View:
    """A placeholder is dim but for its first character, on which Claude Code draws its own cursor."""

    def typed(row: int) -> str:
        text, line = view.typed(row), view.lines[row]
        is_placeholder = line.startswith("❯") and len(text) == _MARK + 1 < len(line)
        return text[:_MARK] if is_placeholder else text

    return replace(view, typed=typed)
