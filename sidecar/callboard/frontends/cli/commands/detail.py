from callboard.rpc.schema import Json


def show(result: Json) -> str:
    return str(result["detail"])
