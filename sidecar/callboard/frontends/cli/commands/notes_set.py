from callboard.errors import Refusal
from callboard.frontends.cli.commands import notes
from callboard.frontends.cli.commands.notes_add import show as show
from callboard.frontends.cli.run import Run


def run(run: Run) -> int:
    try:
        return run.show(run.call())
    except Refusal as refusal:
        if refusal.code == "stale_revision" and not run.given.json:
            print(notes.show(refusal.data))
        raise
