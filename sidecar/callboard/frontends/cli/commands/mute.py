from callboard.frontends.cli.commands._forms import when
from callboard.rpc.schema import Json


def show(result: Json) -> str:
    if not result["muted"]:
        return "Notifications are on."
    return f"Muted until {when(result['until']) or '`mute --off`'}."
