import sys

from callboard.frontends.cli.run import Run
from callboard.rpc.connection import ensure
from callboard.rpc.schema import Json


def run(run: Run) -> int:
    if not run.given.json:
        warning = ", bypassing the branch's protection" if run.params.get("bypass") else ""
        print(f"Merging in five seconds{warning}. Ctrl-C undoes it.", file=sys.stderr, flush=True)
    try:
        result = run.call()
    except KeyboardInterrupt:
        # The sidecar goes on with a merge whose caller has left.
        target: Json = {
            name: run.params[name] for name in ("pullRequest", "project", "cwd", "env") if name in run.params
        }
        ensure(run.home).call("prs/undo", target)
        print("Undone. Nothing was merged.", file=sys.stderr)
        return 1
    return run.show(result) or int(not result["merged"])


def show(result: Json) -> str:
    return f"Merged #{result['number']}." if result["merged"] else "Undone. Nothing was merged."
