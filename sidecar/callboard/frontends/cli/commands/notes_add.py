from callboard.rpc.schema import Json


def show(result: Json) -> str:
    return f"Saved as revision {result['revision']}."
