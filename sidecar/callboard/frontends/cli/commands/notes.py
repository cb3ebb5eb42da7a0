import sys

from callboard.frontends.cli.output import safe
from callboard.rpc.schema import Json


def show(result: Json) -> str:
    """A pipe gets the text alone, and as it is."""
    if not sys.stdout.isatty():
        return str(result["text"])
    text = safe(result["text"].replace("\r\n", "\n")) or "There are none yet. See `callboard notes add`."
    return f"{text}\n(revision {result['revision']})"
