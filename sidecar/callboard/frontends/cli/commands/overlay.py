import sys

from callboard.frontends.cli.output import safe
from callboard.frontends.cli.registry import runs, shows
from callboard.frontends.cli.run import Run
from callboard.rpc.schema import Json


@runs("overlay")
def run(run: Run) -> int:
    run.show(result := run.call())
    code = 1 if result["exitCode"] is None else int(result["exitCode"])
    # Its tab is gone, and with it the only other sign of what went wrong.
    if code and not run.given.json:
        for line in result["text"].strip().splitlines()[-10:]:
            print(safe(line), file=sys.stderr)
    return code


@shows("overlay")
def show(result: Json) -> str:
    return ""
