from callboard.frontends.cli import attach
from callboard.frontends.cli.registry import runs
from callboard.frontends.cli.run import Run


@runs("attach")
def run(run: Run) -> int:
    return attach.attach(run.home, run.params["session"], claim=bool(run.params.get("claim")))
