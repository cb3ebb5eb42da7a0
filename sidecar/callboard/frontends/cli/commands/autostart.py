import argparse

from callboard.frontends.cli.command import Run, adds_options, runs, shows
from callboard.frontends.cli.output import paint
from callboard.frontends.cli.rights import require_person
from callboard.frontends.wording import safe
from callboard.rpc.schema import Json
from callboard.upkeep import autostart
from callboard.upkeep.autostart.keepalive import hold


@adds_options("autostart")
def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("switch", nargs="?", choices=["on", "off"], help="Without it, say which it is.")
    parser.add_argument("--hold", action="store_true", help=argparse.SUPPRESS)
    parser.epilog = "Neither ends a session, and nor does stopping or restarting the service."


@runs("autostart")
def run(run: Run) -> int:
    if run.given.switch or run.given.hold:
        require_person(run.home, "autostart")
    if run.given.hold:
        return hold(run.home)
    if run.given.switch == "on":
        autostart.turn_on(run.home)
    elif run.given.switch == "off":
        autostart.turn_off(run.home)
    return run.show(autostart.state(run.home))


@shows("autostart")
def show(result: Json) -> str:
    if not result["enabled"]:
        return "Autostart is off."
    now = "It runs now." if result["running"] else "It is stopped: `callboard autostart on` starts it now."
    lines = [f"Autostart is on, by {safe(result['path'])}", now]
    return "\n".join(lines + [paint(safe(warning), "yellow") for warning in result["warnings"]])
