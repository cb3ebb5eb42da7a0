from callboard.frontends.cli.output import paint, safe, table
from callboard.frontends.cli.registry import shows
from callboard.rpc.schema import Json


@shows("show")
def show(result: Json) -> str:
    session, card = result["session"], result["session"]["card"]
    facts = {
        "id": session["id"],
        "title": session["title"],
        "context": session["context"],
        "harness": session["harness"],
        "folder": session["cwd"],
        "project": session["place"]["projectName"],
        "branch": session["place"]["branch"],
        "host": session["scope"] != "local" and session["host"],
        "persona": session["persona"],
        "account": session["account"],
        "parent": session["parentId"],
        "status line": session["statusLine"],
        "pid": session["pid"],
        "size": session["cols"] and f"{session['cols']}x{session['rows']}",
        "model": session["model"],
        "conversation": session["conversationId"],
        "notes": ", ".join(card["chips"]),
        "stops at": session["stopsAt"],
    }
    rows = [["state", paint(card["status"], card["tone"])]]
    rows += [[name, safe(value)] for name, value in facts.items() if value]
    waiting = [(name, text) for name in ("queued", "unsent") for text in session.get(name, [])]
    rows += [[f"{name} {number}", safe(text)] for number, (name, text) in enumerate(waiting, 1)]
    rows += [["warning", safe(warning)] for warning in card["warnings"]]
    return "\n\n".join(filter(None, [table(rows), session["lastWords"]]))
