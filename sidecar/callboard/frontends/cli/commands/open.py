from callboard.frontends.cli.output import safe
from callboard.rpc.schema import Json


def show(result: Json) -> str:
    return safe(f"{result['session']['title']} is open in the window {result['windowName']}.")
