"""Resizes a `Picture` the way xterm.js resizes itself. Pure.

Programs redraw relative to where they believe a resize left the cursor, so a model that resized in its
own way would drift from its viewers for good. Ghostty, for one, keeps the rows below the cursor, wraps
coloured blanks, and reflows the line that a shell is about to redraw.
"""

from collections.abc import Iterator

from callboard.terminal.screen.cells import BLANK, TAIL, Cell, draw, fill_empty, parse, text_length
from callboard.terminal.screen.picture import BREAK, WIDE_WRAP, WRAP, Buffer, Picture, Row

_BLANK_ROW: Row = ("", BREAK)
_RUNS_ON = ""  # A row's ending where the terminal is left to do the wrapping.


def refit(picture: Picture, cols: int, rows: int) -> Picture:
    new_stops = range(-(-picture.cols // 8) * 8, cols, 8)
    return Picture(
        cols=cols,
        rows=rows,
        primary=_refit(picture.primary, picture, cols, rows, reflows=True),
        alternate=picture.alternate and _refit(picture.alternate, picture, cols, rows, reflows=False),
        margins=(0, rows - 1),
        tab_stops=[stop for stop in (*picture.tab_stops, *new_stops) if stop < cols],
        link=picture.link,
    )


def _refit(buffer: Buffer, old: Picture, cols: int, rows: int, *, reflows: bool) -> Buffer:
    lines, row = _change_height(buffer.rows, buffer.cursor.row, old.rows, rows)
    if not reflows:
        lines = _clip(lines[-rows:], cols)
    elif cols != old.cols:
        lines, row = _change_width(lines, row, cols, rows)

    cursor, saved = buffer.cursor, buffer.saved
    if saved:
        saved_row = min(max(saved.row + row - cursor.row, 0), rows - 1)
        saved = saved._replace(row=saved_row, col=min(saved.col, cols - 1), pending_wrap=False)
    col = min(cursor.col + cursor.pending_wrap, cols - 1)
    return Buffer(lines, cursor._replace(row=row, col=col, pending_wrap=False), saved)


def _change_height(lines: list[Row], row: int, old: int, new: int) -> tuple[list[Row], int]:
    below = old - 1 - row
    if new < old:  # Rows below the cursor go first, whatever they hold.
        return lines[: len(lines) - min(old - new, below)], min(row, new - 1)
    recalled = 0 if below else min(new - old, len(lines) - old)
    return lines + [_BLANK_ROW] * (new - old - recalled), row + recalled


def _change_width(lines: list[Row], row: int, cols: int, rows: int) -> tuple[list[Row], int]:
    cursor_at = len(lines) - rows + row
    paragraphs = list(_paragraphs(lines))
    flowed: list[Row] = []
    for number, (start, end) in enumerate(paragraphs):
        paragraph = lines[start:end]
        if start <= cursor_at < end:  # The program redraws this one.
            flowed += _clip(paragraph, cols)
        elif number < len(paragraphs) - 2 * rows and "X\x1b[" not in paragraph[-1][0]:
            flowed += _left_to_wrap(paragraph)
        else:
            flowed += _wrap(paragraph, cols)

    # With scrollback, the screen is anchored at the bottom. Without, the cursor moves instead.
    added = len(flowed) - rows
    if added < 0:
        return flowed + [_BLANK_ROW] * -added, max(row + added, 0)
    moved = min(added, rows - 1 - row) if len(lines) == rows else 0
    return flowed[: len(flowed) - moved], row + moved


def _paragraphs(lines: list[Row]) -> Iterator[tuple[int, int]]:
    start = 0
    for end, (_, ending) in enumerate(lines, 1):
        if ending == BREAK or end == len(lines):
            yield start, end
            start = end


def _left_to_wrap(paragraph: list[Row]) -> list[Row]:
    """The quick way, for old scrollback whose height doesn't matter and which has no erased cells."""
    return [(fill_empty(drawing), BREAK if ending == BREAK else _RUNS_ON) for drawing, ending in paragraph]


def _wrap(paragraph: list[Row], cols: int) -> list[Row]:
    cells = parse("".join(drawing for drawing, _ in paragraph))
    length, start, rows = text_length(cells), 0, []
    while length - start > cols:
        splits_wide = cols > 1 and cells[start + cols][0] == TAIL
        end = start + cols - splits_wide
        rows.append((draw(_fitted(cells, start, end), wraps=True), WIDE_WRAP if splits_wide else WRAP))
        start = end
    end = length if rows or len(paragraph) > 1 else cols
    return [*rows, (draw(_fitted(cells, start, end), wraps=False), BREAK)]


def _clip(lines: list[Row], cols: int) -> list[Row]:
    clipped = []
    for drawing, ending in lines:
        cells, wraps = _fitted(parse(drawing), 0, cols), ending != BREAK
        clipped.append((draw(cells + [BLANK] * (cols - len(cells)), wraps=wraps), WRAP if wraps else BREAK))
    return clipped


def _fitted(cells: list[Cell], start: int, end: int) -> list[Cell]:
    """A slice, without the half of a wide character at its end."""
    part = cells[start:end]
    if end < len(cells) and cells[end][0] == TAIL:
        part[-1] = BLANK
    if part and part[0][0] == TAIL:
        part[0] = BLANK
    return part
