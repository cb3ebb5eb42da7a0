import getpass
import sys

from callboard.frontends.cli.output import safe
from callboard.frontends.cli.registry import runs, shows
from callboard.frontends.cli.run import Run
from callboard.rpc.schema import Json


@runs("linear/login")
def run_login(run: Run) -> int:
    """The key is never an argument, which a shell's history and `ps` would show."""
    try:
        key = getpass.getpass("Linear API key: ") if sys.stdin.isatty() else sys.stdin.read(1000)
    except (EOFError, UnicodeError):
        key = ""
    run.params["apiKey"] = key.encode(errors="replace").decode()
    return run.show(run.call())


@shows("linear/login")
def show_login(result: Json) -> str:
    return safe(f"Signed in to {result['workspace']} as {result['user']}.")


@shows("linear/logout")
def show_logout(result: Json) -> str:
    return "The key is forgotten. It works until you revoke it in Linear."
