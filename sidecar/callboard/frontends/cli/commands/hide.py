from callboard.frontends.cli.output import safe
from callboard.rpc.schema import Json


def show(result: Json) -> str:
    session = result["session"]
    where = "off the Board, except while it asks" if session["hidden"] else "on the Board"
    return safe(f"{session['title']} is {where}.")
