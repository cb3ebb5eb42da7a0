from callboard.frontends.cli.output import safe
from callboard.rpc.schema import Json


def show(result: Json) -> str:
    lines = [f"{session['id']}  restored: {session['title']}" for session in result["sessions"]]
    lines += [f"{failure['id']}  failed: {safe(failure['message'])}" for failure in result["failures"]]
    return "\n".join(lines) or "Nothing to restore."
