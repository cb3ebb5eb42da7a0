import argparse
import json
from pathlib import Path

from callboard.errors import Refusal
from callboard.frontends.cli.output import table
from callboard.frontends.cli.registry import adds_options, runs, shows
from callboard.frontends.cli.run import Run
from callboard.rpc.schema import Json


@adds_options("explain")
def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--save", metavar="FILE", help="Write the evidence as a fixture for a bug report.")


@runs("explain")
def run(run: Run) -> int:
    result = run.call()
    if run.given.save:
        try:
            Path(run.given.save).write_text(json.dumps(result["fixture"], indent=1) + "\n")
        except OSError as error:
            raise Refusal("write_failed", f"Can't write {run.given.save}: {error.strerror}.") from None
    return run.show(result)


@shows("explain")
def show(result: Json) -> str:
    steps = [
        [step["at"][11:23].rstrip("Z"), step["state"], step["evidence"]] for step in result["steps"][-25:]
    ]
    said = ", ".join(f"{source} says {phase}" for source, phase in result["phases"].items())
    return "\n".join(
        [
            table(steps),
            "",
            f"It is {result['state']}, because {result['reason']}.",
            f"Sources, strongest first: {said or 'none'}.",
            f"Rules that match the screen: {', '.join(result['rules']) or 'none'}.",
            *(f"Open ask: {ask}." for step in result["steps"][-1:] for ask in step["asks"]),
        ]
    )
