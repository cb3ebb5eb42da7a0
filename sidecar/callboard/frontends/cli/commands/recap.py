from callboard.frontends.cli.commands._forms import cost, when
from callboard.frontends.cli.output import paint, safe, short, table
from callboard.frontends.cli.registry import shows
from callboard.rpc.schema import Json

COLUMNS = ["MERGED", "TURNS", "TOKENS", "COST", "WORKED", "WAITED"]


@shows("recap")
def show(result: Json) -> str:
    since = when(result["since"])
    if not result["sessions"]:
        return safe("\n".join([f"No session has worked since {since}.", *result["notes"]]))
    rows = [["", "SESSION", "PROJECT", *COLUMNS]]
    rows += [_row(each, each["title"], each["projectName"]) for each in result["sessions"]]
    rows.append(_row(result["total"], f"all, since {since}", ""))
    if any(each["persona"] for each in result["personas"]):
        rows += [[""] * len(rows[0]), ["", "PERSONA", "SESSIONS", *COLUMNS]]
        rows += [
            _row(each, each["persona"] or "(none)", str(each["sessions"])) for each in result["personas"]
        ]
    rules = "; then ".join(rule.lower() for rule in result["rules"])
    return "\n\n".join([table(rows), paint(f"Ranked by: {rules}.", "dim"), *map(safe, result["notes"])])


def _row(tally: Json, name: str, about: str) -> list[str]:
    return [
        str(tally["rank"] or ""),
        safe(short(name, 32)),
        safe(short(about, 20)),
        str(len(tally["merged"])),
        str(tally["finished"]),
        f"{tally['tokens']:,}",
        cost(tally["costUsd"], is_partial=tally["costIsPartial"]),
        _duration(tally["workedSeconds"]),
        _duration(tally["waitedSeconds"]),
    ]


def _duration(seconds: float) -> str:
    hours, minutes = divmod(int(seconds // 60), 60)
    return f"{hours}h {minutes}m" if hours else f"{minutes}m" if minutes else f"{int(seconds)}s"
