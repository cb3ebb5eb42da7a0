import argparse
import sys

from callboard.errors import Refusal
from callboard.frontends.cli.commands.personas import name_or_whole_path
from callboard.frontends.cli.output import safe
from callboard.frontends.cli.registry import adds_options, runs, shows
from callboard.frontends.cli.run import Run
from callboard.rpc.connection import ensure
from callboard.rpc.schema import Json

# How long a person's `start` watches for a program that fails at once.
EARLY_EXIT = 0.3


@adds_options("start", "fork", "handoff", "relaunch", "reopen", "resume")
def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--attach", action="store_true", help="Attach to it at once.")


@runs("start", "fork", "handoff", "relaunch", "reopen", "resume")
def run(run: Run) -> int:
    from callboard.frontends.cli import attach

    if run.given.attach and (size := attach.own_size()):
        run.params = size | run.params
    _adjust(run)
    session = (result := run.call())["session"]
    if reason := result.get("hostReason"):
        print(f"callboard: {safe(reason)}", file=sys.stderr)
    if run.given.attach:
        return attach.attach(run.home, session["id"], claim=True)
    if not run.given.json:
        try:
            wait = {"session": session["id"], "state": ["ended"], "timeout": EARLY_EXIT}
            session = ensure(run.home).call("wait", wait)["session"]
        except Refusal:
            pass
    status = run.show(result)
    if session["exitCode"] and not run.given.json:
        print(f"callboard: It exited at once, with code {session['exitCode']}.", file=sys.stderr)
        print(session["lastWords"], file=sys.stderr)
    return status


def _adjust(run: Run) -> None:
    """The other commands that start a session come here too, and have only some of these parameters."""
    params = run.params
    if run.method["name"] == "start" and run.given.attach and "split" not in params:
        params["noTab"] = True
    if persona := params.get("persona"):
        params["persona"] = name_or_whole_path(persona)


@shows("start", "fork", "handoff", "relaunch", "reopen", "prs/fix", "tickets/start")
def show(result: Json) -> str:
    return str(result["session"]["id"])


@shows("resume")
def show_resume(result: Json) -> str:
    session = result["session"]
    if not result["started"]:
        way = f"`callboard attach {session['id']}` shows it" if "attach" in session["actions"] else None
        print(f"callboard: It is running already: {way or 'look in its own terminal'}.", file=sys.stderr)
    return show(result)
