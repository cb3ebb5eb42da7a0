import argparse
import json
from pathlib import Path

from callboard.errors import Refusal
from callboard.frontends.cli.registry import adds_options, runs
from callboard.frontends.cli.run import Run
from callboard.rpc.connection import ensure
from callboard.system.files import write_whole


@adds_options("export")
def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output", metavar="FILE", help="Write it here, and not to standard output.")


@runs("export")
def run(run: Run) -> int:
    whole, connection = run.call(), ensure(run.home)
    while whole["cursor"]:
        page = connection.call("timeline", {"cursor": whole["cursor"], "limit": 1000})
        whole["events"] += page["events"]
        whole["cursor"] = page["cursor"]
    text = json.dumps(whole, ensure_ascii=False)
    if run.given.output is None:
        print(text)
        return 0
    path = Path(run.given.output).expanduser()
    try:
        # A pipe or a device is written to, never replaced.
        if path.exists() and not path.is_file():
            path.write_text(f"{text}\n", "utf-8")
        else:
            write_whole(path.resolve(), f"{text}\n".encode())
    except OSError as error:
        raise Refusal("write_failed", f"Can't write {path}: {error.strerror}.") from None
    count = len(whole["events"])
    print(json.dumps({"path": str(path), "events": count}) if run.given.json else f"Wrote {count} events.")
    return 0
