from callboard.frontends.cli import attach
from callboard.frontends.cli.run import Run


def run(run: Run) -> int:
    return attach.attach(run.home, run.params["session"], claim=bool(run.params.get("claim")))
