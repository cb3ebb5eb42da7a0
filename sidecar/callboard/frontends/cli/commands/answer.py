from callboard.frontends.cli.output import delivery
from callboard.rpc.schema import Json


def show(result: Json) -> str:
    return delivery(result)
