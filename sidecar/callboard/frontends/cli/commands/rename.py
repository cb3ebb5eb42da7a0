from callboard.frontends.cli.output import safe
from callboard.rpc.schema import Json


def show(result: Json) -> str:
    return safe(f"{result['session']['id']}  {result['session']['title']}")
