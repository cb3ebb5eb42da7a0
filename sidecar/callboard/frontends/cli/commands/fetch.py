from callboard.frontends.cli.output import safe
from callboard.rpc.schema import Json


def show(result: Json) -> str:
    return safe(result["path"])
