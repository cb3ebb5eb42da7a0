from collections.abc import Iterator
from datetime import UTC, datetime

from callboard.frontends.cli.output import paint, safe, short, table
from callboard.frontends.cli.registry import shows
from callboard.rpc.schema import Json


@shows("tree")
def show(result: Json) -> str:
    blocks = [_window(window) for window in result["windows"]]
    if result["sessions"]:
        rows = [_row(row, "  " * depth) for depth, row in _by_descent(result["sessions"])]
        blocks.append(f"{paint('In no window', 'bold')}\n{_indented(rows)}")
    return "\n\n".join(blocks) or "No window is connected, and no session runs."


def _window(window: Json) -> str:
    notes = [window["id"], *(["focused"] * window["focused"]), *(["yours"] * window["own"])]
    heading = f"{paint(safe(window['name']), 'bold')} ({safe(', '.join(notes))})"
    rows = [[_place(tab), *_row(tab["session"])] for tab in window["tabs"]]
    return f"{heading}\n{_indented(rows) if rows else '  No tabs.'}"


def _place(tab: Json) -> str:
    return ("* " if tab["front"] else "  ") + (f"group {tab['group']}" if tab["group"] else "panel")


def _by_descent(rows: list[Json]) -> Iterator[tuple[int, Json]]:
    ids = {row["id"] for row in rows}
    children: dict[str | None, list[Json]] = {}
    for row in reversed(rows):
        children.setdefault(row["parentId"] if row["parentId"] in ids else None, []).append(row)
    due = [(0, row) for row in children.get(None, [])]
    while due:
        depth, row = due.pop()
        yield depth, row
        due += [(depth + 1, child) for child in children.get(row["id"], [])]


def _row(row: Json, indent: str = "") -> list[str]:
    state = paint(safe(row["card"]["status"]), row["card"]["tone"])
    return [indent + safe(row["id"]), state, _age(row["stateSince"]), safe(short(row["title"], 60))]


def _age(since: str) -> str:
    seconds = max(0, int((datetime.now(UTC) - datetime.fromisoformat(since)).total_seconds()))
    units = ((86400, "d"), (3600, "h"), (60, "m"))
    return next(
        (f"for {seconds // size}{unit}" for size, unit in units if seconds >= size), f"for {seconds}s"
    )


def _indented(rows: list[list[str]]) -> str:
    return "\n".join(f"  {line}" for line in table(rows).splitlines())
