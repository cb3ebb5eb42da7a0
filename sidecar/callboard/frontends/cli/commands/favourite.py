from callboard.frontends.cli.output import safe
from callboard.rpc.schema import Json


def show(result: Json) -> str:
    session = result["session"]
    return safe(f"{session['title']} is {'a' if session['favourite'] else 'not a'} favourite.")
