from callboard.frontends.cli.output import brief, safe
from callboard.rpc.schema import Json


def show(result: Json) -> str:
    return f"{brief(result)}  {safe(result['match'])}" if "match" in result else brief(result)
