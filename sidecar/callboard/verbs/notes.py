from typing import Annotated

from msgspec import Meta

from callboard.activity import notes
from callboard.activity.notes import Notes
from callboard.calls.params import Nothing, Params, about
from callboard.calls.verb import Call, Group, Verb


class NotesAddParams(Params, kw_only=True):
    text: Annotated[str, Meta(min_length=1), about("The lines to add.", positional=True, stdin=True)]


class NotesSetParams(Params, kw_only=True):
    text: Annotated[str, about("The whole new text.", positional=True, stdin=True)]
    revision: Annotated[int, Meta(ge=0), about("The one that you read.", metavar="N")]


@Verb("notes", "person", Group.SCRIPTS, changes=False)
async def read_notes(call: Call, params: Nothing) -> Notes:
    """Print the notepad that all clients share."""
    return notes.read(call.board.store)


@Verb("notes/add", "person", Group.SCRIPTS, prints="Saved as revision {revision}.")
async def notes_add(call: Call, params: NotesAddParams) -> Notes:
    """Add lines at the end of the notepad."""
    current = notes.read(call.board.store)
    gap = "\n" if current.text and not current.text.endswith("\n") else ""
    return notes.write(call.board.store, current.text + gap + params.text, current.revision)


@Verb("notes/set", "person", Group.SCRIPTS, prints="Saved as revision {revision}.")
async def notes_set(call: Call, params: NotesSetParams) -> Notes:
    """Replace the notepad's text.

    If someone has written since, it is refused as `stale_revision`, with the current `text` and `revision`.
    """
    return notes.write(call.board.store, params.text, params.revision)
