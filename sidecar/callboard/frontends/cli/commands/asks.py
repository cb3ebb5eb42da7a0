from callboard.frontends.cli.output import asks
from callboard.rpc.schema import Json


def show(result: Json) -> str:
    return asks(result["asks"])
