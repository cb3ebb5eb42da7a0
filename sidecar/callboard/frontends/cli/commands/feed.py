import json

from callboard.frontends.cli import output
from callboard.frontends.cli.registry import runs
from callboard.frontends.cli.run import Run
from callboard.rpc import feed
from callboard.rpc.schema import Json


@runs("feed/watch")
def run(run: Run) -> int:
    for event in feed.follow(run.home):
        if line := json.dumps(event, ensure_ascii=False) if run.given.json else _line(event):
            print(line, flush=True)
    return 0


def _line(event: Json) -> str:
    match event["type"]:
        case "reset":
            return "\n\n".join([output.sessions(event["sessions"]), output.asks(event["asks"])])
        case "session.upsert":
            return f"{output.brief(event)}  {event['session']['title']}"
        case "session.remove":
            return f"{event['id']}  Removed"
        case "ask.upsert":
            return "" if event["ask"]["answering"] else output.asks([event["ask"]])
        case "ask.remove":
            return f"{event['key']}  {event['resolution']}"
        case "scope":
            return output.safe(f"{event['scope']} is {event['status']}: {event['reason']}")
        case "activity" if event["activity"]["verb"]:
            return "  ".join(filter(None, output.activity(event["activity"])[1:]))
    return ""
