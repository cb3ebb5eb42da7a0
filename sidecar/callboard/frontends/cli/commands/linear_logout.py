from callboard.rpc.schema import Json


def show(result: Json) -> str:
    return "The key is forgotten. It works until you revoke it in Linear."
