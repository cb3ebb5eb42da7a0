from callboard.rpc.schema import Json


def show(result: Json) -> str:
    return str(result["answer"]["text"] if "answer" in result else result["key"])
