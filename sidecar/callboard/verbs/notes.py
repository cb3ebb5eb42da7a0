from datetime import UTC, datetime
from typing import Annotated

import msgspec
from msgspec import Meta

from callboard.calls.params import Nothing, Params, about
from callboard.calls.verb import Call, Group, Verb
from callboard.core.wire import Wire
from callboard.errors import Refusal
from callboard.store.database import StoreError

MAX_BYTES = 1024 * 1024


class Notes(Wire, kw_only=True):
    """The notepad."""

    text: str = ""
    revision: Annotated[int, Meta(description="A write names the one that it was made from.")] = 0
    updated_at: datetime | None = None


class NotesAddParams(Params, kw_only=True):
    text: Annotated[str, Meta(min_length=1), about("The lines to add.", positional=True, stdin=True)]


class NotesSetParams(Params, kw_only=True):
    text: Annotated[str, about("The whole new text.", positional=True, stdin=True)]
    revision: Annotated[int, Meta(ge=0), about("The one that you read.", metavar="N")]


@Verb("notes", "person", Group.SCRIPTS, changes=False)
async def read_notes(call: Call, params: Nothing) -> Notes:
    """Print the notepad that all clients share."""
    return call.board.store.load_json("notes", Notes, Notes())


@Verb("notes/add", "person", Group.SCRIPTS, prints="Saved as revision {revision}.")
async def notes_add(call: Call, params: NotesAddParams) -> Notes:
    """Add lines at the end of the notepad."""
    current = await read_notes(call, Nothing())
    gap = "\n" if current.text and not current.text.endswith("\n") else ""
    return await notes_set(
        call, NotesSetParams(text=current.text + gap + params.text, revision=current.revision)
    )


@Verb("notes/set", "person", Group.SCRIPTS, prints="Saved as revision {revision}.")
async def notes_set(call: Call, params: NotesSetParams) -> Notes:
    """Replace the notepad's text.

    If someone has written since, it is refused as `stale_revision`, with the current `text` and `revision`.
    """
    text, revision, current = params.text, params.revision, await read_notes(call, Nothing())
    if revision != current.revision:
        message = f"The notes are at revision {current.revision}, not {revision}. Merge, and write again."
        raise Refusal("stale_revision", message, text=current.text, revision=current.revision)
    if len(text.encode()) > MAX_BYTES:
        raise Refusal("too_large", "The notes may have 1 MiB. Keep longer texts in a file.")
    notes = Notes(text=text, revision=revision + 1, updated_at=datetime.now(UTC))
    try:
        call.board.store.write("REPLACE INTO preferences VALUES ('notes', ?)", msgspec.json.encode(notes))
    except StoreError as error:
        raise Refusal("store_failed", f"The notes could not be saved: {error}.") from None
    return notes
