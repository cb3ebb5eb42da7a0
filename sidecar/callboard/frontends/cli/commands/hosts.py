"""At a terminal, it offers to install what the host lacks."""

import sys

from callboard import __version__
from callboard.errors import Refusal
from callboard.frontends.cli import output
from callboard.frontends.cli.registry import runs, shows
from callboard.frontends.cli.run import Run
from callboard.install import launcher
from callboard.rpc.schema import Json


@runs("hosts/add")
def run_add(run: Run) -> int:
    name = run.params["name"]
    try:
        result = run.call()
    except Refusal as refusal:
        lack = {"no_callboard": "no Callboard", "old_callboard": "a Callboard that is too old"}.get(
            refusal.code
        )
        if lack and _agrees(run, f"{name} has {lack}."):
            return run.show(run.call())
        raise
    version = next((host["version"] for host in result["hosts"] if host["name"] == name), None)
    if (
        version
        and launcher.is_newer(__version__, version)
        and _agrees(run, f"{name} has an older Callboard.")
    ):
        result = run.call()
    return run.show(result)


def _agrees(run: Run, state: str) -> bool:
    if run.params.get("install") or run.given.json or not (sys.stdin and sys.stdin.isatty()):
        return False
    offer = f"Install {__version__} there, in ~/.local/share/callboard? [y/N] "
    print(state, offer, end="", file=sys.stderr, flush=True)
    run.params["install"] = sys.stdin.readline().strip().lower() in ("y", "yes")
    if run.params["install"]:
        print("Installing…", file=sys.stderr)
    return bool(run.params["install"])


_COLOURS = {"live": "green", "connecting": "yellow", "stale": "red", "disabled": "dim"}


@shows("hosts/ls", "hosts/add", "hosts/disable", "hosts/enable", "hosts/prefer", "hosts/rm")
def show_ls(result: Json) -> str:
    hosts = result["hosts"]
    header = ["HOST", "STATE", "SESSIONS", "LOAD", "FREE", "VERSION", ""]
    reasons = [output.safe(host["reason"]) for host in hosts if host["reason"]]
    return "\n\n".join([output.table([header, *map(_cells, hosts)]), *dict.fromkeys(reasons)])


def _cells(host: Json) -> list[str]:
    kind = {"local": "this machine", "ssh": ""}.get(host["source"], host["source"])
    return [
        output.safe(host["name"]),
        output.paint(host["state"], _COLOURS.get(host["state"], "")),
        str(host["sessions"]),
        "" if host["load"] is None else f"{host['load']:.0%}",
        "" if host["freeMemory"] is None else f"{host['freeMemory'] / 2**30:.1f} GiB",
        output.safe(host["version"] or ""),
        ", ".join(filter(None, [kind, "preferred" * host["preferred"]])),
    ]
