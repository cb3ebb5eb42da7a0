import sys

from callboard.errors import Refusal
from callboard.frontends.cli.output import safe
from callboard.frontends.cli.registry import runs, shows
from callboard.frontends.cli.run import Run
from callboard.rpc.schema import Json


@shows("notes")
def show_notes(result: Json) -> str:
    """A pipe gets the text alone, and as it is."""
    if not sys.stdout.isatty():
        return str(result["text"])
    text = safe(result["text"].replace("\r\n", "\n")) or "There are none yet. See `callboard notes add`."
    return f"{text}\n(revision {result['revision']})"


@shows("notes/add", "notes/set")
def show_add(result: Json) -> str:
    return f"Saved as revision {result['revision']}."


@runs("notes/set")
def run_set(run: Run) -> int:
    try:
        return run.show(run.call())
    except Refusal as refusal:
        if refusal.code == "stale_revision" and not run.given.json:
            print(show_notes(refusal.data))
        raise
