from callboard.frontends.cli.output import indented, paint, safe
from callboard.rpc.schema import Json

_STATES = {
    "pending": ("Waits for you", "red"),
    "running": ("Confirmed", "green"),
    "done": ("Done", "green"),
    "failed": ("Failed", "red"),
    "declined": ("Declined", "dim"),
    "expired": ("Not confirmed, so not done", "dim"),
    "unknown": ("Cut short, so check what took effect", "yellow"),
}


def show(result: Json) -> str:
    lines = [*map(entry, result["entries"]), *[paint("(The turn goes on.)", "dim")] * result["running"]]
    return "\n".join(lines).strip() or 'Nothing has been said yet. Try `callboard lead "What is stuck?"`.'


def entry(said: Json) -> str:
    text = safe(said["text"])
    match said["kind"]:
        case "prompt":
            return "\n" + paint("\n".join(f"> {line}" for line in text.splitlines()), "bold")
        case "read":
            return paint(f"· {text}", "dim")
        case "notice":
            return paint(text, "yellow")
        case "action":
            how = [f"    callboard answer {said['key']} --choice confirm   (or decline)"]
            lines = [outcome(said), *indented(safe(said["detail"]), 4)]
            return "\n".join(lines + how * (said["state"] == "pending"))
    return text


def outcome(action: Json) -> str:
    words, colour = _STATES[action["state"]]
    error = f". {action['error']}" if action["error"] else ""
    return f"{paint(words, colour)}: {safe(action['text'] + error)}"
