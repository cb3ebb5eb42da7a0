import argparse
import sys

from callboard.frontends.cli.commands._forms import lines_changed
from callboard.frontends.cli.output import paint, safe, table
from callboard.frontends.cli.registry import adds_options, runs, shows
from callboard.frontends.cli.run import Run
from callboard.rpc.connection import ensure
from callboard.rpc.schema import Json

_COLOURS = {"+": "green", "-": "red", "@": "dim", " ": ""}


@adds_options("diff")
def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--mark", action="store_true", help="Then mark what was shown as reviewed.")


@runs("diff")
def run(run: Run) -> int:
    result = run.call()
    status = run.show(result)
    if not run.given.json:
        cut = ["The patch stops after 4 MiB; --stat lists every file."] * result["clipped"]
        nothing = (
            "Nothing is new since its review." if run.params.get("unreviewed") else "It has changed nothing."
        )
        for note in cut + result["notes"] + [nothing] * (not result["files"]):
            print(f"callboard: {safe(note)}", file=sys.stderr)
    if run.given.mark:
        seen = {file["oldPath"]: None for file in result["files"] if file["oldPath"]}
        seen |= {file["path"]: file["after"] for file in result["files"]}
        ensure(run.home).call("reviewed", {"session": run.params["session"], "seen": seen})
    return status


@shows("diff")
def show(result: Json) -> str:
    if "patch" not in result:
        return table([_counts(file) for file in result["files"]])
    patch: str = result["patch"].removesuffix("\n")
    if not sys.stdout.isatty():
        # As it is, for `git apply`.
        return patch
    lines = safe(patch.replace("\r\n", "\n")).split("\n")
    return "\n".join(paint(line, _COLOURS.get(line[:1], "bold")) for line in lines)


def _counts(file: Json) -> list[str]:
    path = f"{file['oldPath']} → {file['path']}" if file["oldPath"] else file["path"]
    return [file["status"], safe(path), "binary" if file["binary"] else lines_changed(file)]
