from callboard.frontends.cli.commands._forms import when
from callboard.frontends.cli.commands._trackers import caveats, section
from callboard.frontends.cli.output import paint, safe, short
from callboard.frontends.cli.registry import shows
from callboard.rpc.schema import Json

HEADINGS = ["TICKET", "STATE", "ASSIGNED", "SESSIONS", "TITLE"]


@shows("tickets/list")
def show_list(result: Json) -> str:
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


@shows("tickets/show")
def show_ticket(result: Json) -> str:
    ticket = result["ticket"]
    facts = [ticket["state"], ticket["priority"], *ticket["labels"], *ticket["assignees"]]
    head = [*caveats(result["freshness"]), paint(safe(f"{ticket['id']} {ticket['title']}"), "bold")]
    head += [safe(" · ".join(filter(None, facts))), safe(ticket["url"])]
    head += [f"Sessions: {' '.join(ticket['sessions'])}"] * bool(ticket["sessions"])
    return "\n\n".join(
        filter(None, ["\n".join(head), safe(ticket["body"]), *map(_comment, ticket["comments"])])
    )


def _comment(comment: Json) -> str:
    byline = safe(f"{comment['author'] or 'Someone'}, {when(comment['at'])}")
    return f"{paint(byline, 'dim')}\n{safe(comment['text'])}"
