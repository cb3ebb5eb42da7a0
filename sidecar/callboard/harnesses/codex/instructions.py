"""The files that Codex loads at its start."""

from pathlib import Path

from callboard.harnesses import settings
from callboard.harnesses.codex import config
from callboard.harnesses.instructions import Listing, size_of
from callboard.harnesses.spec import expanded

_NAMES = ("AGENTS.override.md", "AGENTS.md")
_ROOM = 32 * 1024


def add_all(listing: Listing) -> None:
    account = listing.account
    chosen, folders, trust = config.read(account, listing.cwd)

    for name in settings.strings(chosen.get("model_instructions_file")):
        path = account / expanded(name, listing.env)
        listing.add(path, "settings", note="In place of its built-in instructions.")
    taken: Path | None = None
    for name in _NAMES:
        if listing.add(account / name, "user", f"{taken.name} takes its place." if taken else ""):
            taken = account / name

    names = list(dict.fromkeys([*_NAMES, *settings.strings(chosen.get("project_doc_fallback_filenames"))]))
    room = limit if isinstance(limit := chosen.get("project_doc_max_bytes"), int) else _ROOM
    skip = "The project is untrusted." if trust == "untrusted" else ""
    for folder in folders:
        room -= _add_folder(listing, folder, names, room, skip)
    below = "It is below the folder that Codex starts in."
    listing.add_the_rest(names, above="It is above the project's root.", below=below)


def _add_folder(listing: Listing, folder: Path, names: list[str], room: int, skip: str) -> int:
    """One file at most. Returns the bytes that it takes."""
    sizes = {folder / name: size for name in names if (size := size_of(folder / name)) is not None}
    if not sizes:
        return 0
    (first, size), *others = sizes.items()
    skip = skip or ("" if room > 0 else "`project_doc_max_bytes` is used up.")
    cut = f"Only its first {room:,} bytes fit in `project_doc_max_bytes`." if size > room else ""
    is_loaded = listing.add(first, "project", skip, note=cut, once=False)
    for other, _ in others:
        listing.add(other, "project", f"{first.name} takes its place.")
    return size if is_loaded else 0
