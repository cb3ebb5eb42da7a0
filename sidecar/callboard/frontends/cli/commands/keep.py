from callboard.frontends.cli.output import brief
from callboard.rpc.schema import Json


def show(result: Json) -> str:
    return brief(result)
