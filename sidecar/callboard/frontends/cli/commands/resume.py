import sys

from callboard.frontends.cli.commands import start
from callboard.rpc.schema import Json

add_options, run = start.add_options, start.run


def show(result: Json) -> str:
    session = result["session"]
    if not result["started"]:
        way = f"`callboard attach {session['id']}` shows it" if "attach" in session["actions"] else None
        print(f"callboard: It is running already: {way or 'look in its own terminal'}.", file=sys.stderr)
    return start.show(result)
