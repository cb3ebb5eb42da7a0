"""With some models, Codex draws twinkling dots all over its empty input box. They are no draft."""

from dataclasses import replace

from callboard.harnesses.rules import View

_BLANKED = str.maketrans(dict.fromkeys("⠁⠂⠄⠈⠐⠠⡀⢀", " "))


def removed_from(view: View) -> View:
    box = max((row for row, line in enumerate(view.lines) if line.startswith("›")), default=len(view.lines))
    top = max(box - 1, 0)
    lines = view.lines[:top] + [line.translate(_BLANKED).rstrip() for line in view.lines[top:]]
    return replace(view, lines=lines, typed=lambda row: view.typed(row).translate(_BLANKED))
