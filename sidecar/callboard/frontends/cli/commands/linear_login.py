import getpass
import sys

from callboard.frontends.cli.output import safe
from callboard.frontends.cli.run import Run
from callboard.rpc.schema import Json


def run(run: Run) -> int:
    """The key is never an argument, which a shell's history and `ps` would show."""
    try:
        key = getpass.getpass("Linear API key: ") if sys.stdin.isatty() else sys.stdin.read(1000)
    except (EOFError, UnicodeError):
        key = ""
    run.params["apiKey"] = key.encode(errors="replace").decode()
    return run.show(run.call())


def show(result: Json) -> str:
    return safe(f"Signed in to {result['workspace']} as {result['user']}.")
