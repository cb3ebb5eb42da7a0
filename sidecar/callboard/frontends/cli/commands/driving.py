"""The commands that drive an agent, and those on asks."""

from callboard.frontends.cli.command import shows
from callboard.frontends.cli.output import asks
from callboard.frontends.wording import brief, delivery, safe, when
from callboard.rpc.schema import Json

shows("answer", "send")(delivery)


@shows("ask")
def show_ask(result: Json) -> str:
    return str(result["answer"]["text"] if "answer" in result else result["key"])


@shows("asks")
def show_asks(result: Json) -> str:
    return asks(result["asks"])


@shows("mute")
def show_mute(result: Json) -> str:
    if not result["muted"]:
        return "Notifications are on."
    return f"Muted until {when(result['until']) or '`mute --off`'}."


@shows("unqueue")
def show_unqueue(result: Json) -> str:
    return safe("\n".join(result["prompts"]))


@shows("wait")
def show_wait(result: Json) -> str:
    return f"{brief(result)}  {safe(result['match'])}" if "match" in result else brief(result)
