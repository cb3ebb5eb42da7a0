"""What the lists of pull requests and tickets share."""

from callboard.frontends.cli.commands._forms import when
from callboard.frontends.cli.output import fitted, paint, safe, table
from callboard.rpc.schema import Json


def section(name: str, freshness: Json, rows: list[list[str]], *, empty: str) -> str:
    """`rows` starts with the headings."""
    lines = [paint(safe(name), "bold"), *caveats(freshness)]
    if rows[1:]:
        lines.append(fitted(table(rows)))
    elif not freshness["problem"]:
        lines.append(empty if freshness["readAt"] else "Not read yet.")
    return "\n".join(lines + ["Only the latest are listed."] * freshness["more"])


def caveats(freshness: Json) -> list[str]:
    lines = [paint(safe(freshness["problem"]["message"]), "red")] if freshness["problem"] else []
    if freshness["stale"]:
        since = f", as of {when(freshness['readAt'])}" if freshness["readAt"] else ""
        lines.append(paint(f"What follows is stale{since}.", "dim"))
    return lines
