from callboard.clients.output import Json, brief


def show(result: Json) -> str:
    return brief(result)
