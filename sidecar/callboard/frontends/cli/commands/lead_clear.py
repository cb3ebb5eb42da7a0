from callboard.rpc.schema import Json


def show(result: Json) -> str:
    return "The conversation is forgotten."
