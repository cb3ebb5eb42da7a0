from callboard.frontends.cli.commands._forms import when
from callboard.frontends.cli.commands._trackers import caveats
from callboard.frontends.cli.output import paint, safe
from callboard.rpc.schema import Json


def show(result: Json) -> str:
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
