"""The one notepad that all clients share."""

from datetime import UTC, datetime
from typing import Annotated

import msgspec
from msgspec import Meta

from callboard.core.wire import Wire
from callboard.errors import Refusal
from callboard.store.database import Store, StoreError

MAX_BYTES = 1024 * 1024


class Notes(Wire, kw_only=True):
    """The notepad."""

    text: str = ""
    revision: Annotated[int, Meta(description="A write names the one that it was made from.")] = 0
    updated_at: datetime | None = None


def read(store: Store) -> Notes:
    return store.load_json("notes", Notes, Notes())


def write(store: Store, text: str, revision: int) -> Notes:
    current = read(store)
    if revision != current.revision:
        message = f"The notes are at revision {current.revision}, not {revision}. Merge, and write again."
        raise Refusal("stale_revision", message, text=current.text, revision=current.revision)
    if len(text.encode()) > MAX_BYTES:
        raise Refusal("too_large", "The notes may have 1 MiB. Keep longer texts in a file.")
    notes = Notes(text=text, revision=revision + 1, updated_at=datetime.now(UTC))
    try:
        store.write("REPLACE INTO preferences VALUES ('notes', ?)", msgspec.json.encode(notes))
    except StoreError as error:
        raise Refusal("store_failed", f"The notes could not be saved: {error}.") from None
    return notes
