from callboard.rpc.schema import Json


def show(result: Json) -> str:
    return "The Lead is at rest."
