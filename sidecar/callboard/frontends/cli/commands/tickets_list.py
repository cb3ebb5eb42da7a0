from callboard.frontends.cli.commands._trackers import section
from callboard.frontends.cli.output import safe, short
from callboard.rpc.schema import Json

HEADINGS = ["TICKET", "STATE", "ASSIGNED", "SESSIONS", "TITLE"]


def show(result: Json) -> str:
    sections = (
        section(
            each["name"], each["freshness"], [HEADINGS, *map(_row, each["tickets"])], empty="No open tickets."
        )
        for each in result["sources"]
    )
    return "\n\n".join(sections) or "No projects."


def _row(ticket: Json) -> list[str]:
    assigned, sessions = short(", ".join(ticket["assignees"]), 24), " ".join(ticket["sessions"])
    return [safe(each) for each in (ticket["id"], ticket["state"], assigned, sessions, ticket["title"])]
