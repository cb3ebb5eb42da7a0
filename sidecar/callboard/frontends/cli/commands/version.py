from pathlib import Path

import callboard
from callboard import __version__
from callboard.frontends.cli.output import safe, table
from callboard.frontends.cli.registry import runs, shows
from callboard.frontends.cli.run import Run
from callboard.rpc.connection import START_TIMEOUT, Lost, join
from callboard.rpc.schema import Json


@runs("version")
def run(run: Run) -> int:
    sidecar = None
    try:
        if connection := join(run.home, with_token=False):
            answer = connection.call("version", timeout=START_TIMEOUT)
            # The first release says no more than its version.
            sidecar = answer.get("sidecar") or {"version": answer["version"], "path": None, "pid": None}
    except Lost:
        pass
    cli = {"version": __version__, "path": str(Path(callboard.__file__).resolve().parent), "pid": None}
    return run.show({"version": __version__, "cli": cli, "sidecar": sidecar})


@shows("version")
def show(result: Json) -> str:
    cli, sidecar = result["cli"], result["sidecar"] or {"version": "not running", "path": None}
    rows = [
        ["callboard", cli["version"], cli["path"]],
        ["sidecar", sidecar["version"], sidecar["path"] or ""],
    ]
    return safe(table(rows))
