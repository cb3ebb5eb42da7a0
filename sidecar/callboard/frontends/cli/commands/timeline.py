from callboard.frontends.cli.output import activity, fitted, table
from callboard.rpc.schema import Json


def show(result: Json) -> str:
    if not result["events"]:
        return "Nothing has happened that fits."
    listing = fitted(table([["WHEN", "WHO", "SESSION", "WHAT"], *map(activity, result["events"])]))
    return f"{listing}\nThere is more: add --cursor {result['cursor']}." if result["cursor"] else listing
