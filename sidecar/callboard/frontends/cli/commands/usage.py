from callboard.frontends.cli.commands._forms import cost, folder, remark_on_indexing, when
from callboard.frontends.cli.output import paint, safe, table
from callboard.frontends.cli.registry import shows
from callboard.rpc.schema import Json

COLUMNS = ["INPUT", "OUTPUT", "CACHE READ", "CACHE WRITE", "COST"]
PARTS = ["input", "output", "cacheRead", "cacheWrite"]


@shows("usage")
def show(result: Json) -> str:
    remark_on_indexing(result)
    if not result["days"] and not result["windows"]:
        return "No usage has been recorded."
    sections = {
        "DAY": [_row(each["name"], each) for each in result["days"]] + [_row("total", result["total"])],
        "PROJECT": [_row(folder(each["name"]) or "unknown", each) for each in result["projects"]],
        "ACCOUNT": [_row(f"{each['harness']} {folder(each['name'])}", each) for each in result["accounts"]],
    }
    rows = [row for name, some in sections.items() for row in ([name, *COLUMNS], *some, [""] * 6)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    # Numbers line up at the right.
    text = table(
        [[name, *map(str.rjust, numbers, widths[1:-1]), usd] for name, *numbers, usd in rows]
    ).rstrip()
    if limits := [_window(window) for window in result["windows"]]:
        text += "\n\n" + table([["RATE LIMIT", "WINDOW", "USED", "RESETS", "AS OF"], *limits])
    return text


def _row(name: str, spent: Json) -> list[str]:
    return [
        name,
        *(f"{spent['tokens'][part]:,}" for part in PARTS),
        cost(spent["costUsd"], is_partial=bool(spent["unpricedTokens"])),
    ]


def _window(window: Json) -> list[str]:
    minutes, used = window["minutes"], window["usedPercent"]
    length = (
        f"{minutes / 1440:g} d" if (minutes or 0) >= 1440 else f"{minutes / 60:g} h" if minutes else "unknown"
    )
    return [
        safe(f"{window['name']} ({window['account']})" if window["account"] else window["name"]),
        length,
        paint(f"{used:.0f}%", "red" if used >= 90 else "none"),
        when(window["resetsAt"]) or "unknown",
        when(window["reportedAt"]),
    ]
