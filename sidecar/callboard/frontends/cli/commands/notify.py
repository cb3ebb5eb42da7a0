from callboard.rpc.schema import Json


def show(result: Json) -> str:
    """Nothing, since scripts call it between their own lines."""
    return ""
