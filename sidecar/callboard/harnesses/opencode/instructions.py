"""The files that OpenCode loads at its start."""

import contextlib
import glob
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from callboard.harnesses import settings
from callboard.harnesses.instructions import InstructionFile, Listing, Scope, up_to_root
from callboard.harnesses.opencode.launching import CONTENT
from callboard.harnesses.spec import expanded

MOST_MATCHES = 500

_BORROWED = "CLAUDE.md"
_NAMES = ("AGENTS.md", _BORROWED, "CONTEXT.md")
_SETTINGS = ("opencode.json", "opencode.jsonc")
_NO_BORROWING = ("OPENCODE_DISABLE_CLAUDE_CODE", "OPENCODE_DISABLE_CLAUDE_CODE_PROMPT")
_NO_PROJECT = "OPENCODE_DISABLE_PROJECT_CONFIG"


def add_all(listing: Listing) -> None:
    env, cwd = listing.env, listing.cwd
    own = Path(expanded(env.get("XDG_CONFIG_HOME") or "~/.config", env), "opencode")
    inside = up_to_root(cwd, [".git"])
    # The nearest first. Outside git, nothing stops it before the top.
    folders = inside[::-1] if os.path.lexists(inside[0] / ".git") else [cwd, *cwd.parents]
    first = Path(env.get("OPENCODE_CONFIG_DIR") or own, "AGENTS.md")
    _add_first_kind(listing, [[first], [Path(expanded("~/.claude", env), _BORROWED)]], "user")
    _add_first_kind(listing, [[folder / name for folder in folders] for name in _NAMES], "project")
    skips_project = settings.is_on(env, _NO_PROJECT)
    patterns = _patterns(listing, own, [] if skips_project else folders[::-1])
    urls = [each for each in patterns if each.startswith(("http://", "https://"))]
    for pattern in (expanded(each, env) for each in patterns if each not in urls):
        for path in _matches(pattern, [own] if skips_project else folders):
            listing.add(path, "settings", once=False)
    fetched = "It is fetched at each request, if it can be."
    listing.files += [
        InstructionFile(harness=listing.harness, path=url, scope="settings", loaded=True, reason=fetched)
        for url in urls
    ]
    below = "It is loaded once the agent reads a file in that folder."
    listing.add_the_rest(_NAMES, above="It is above the repository.", below=below)


def _add_first_kind(listing: Listing, kinds: list[list[Path]], scope: Scope) -> None:
    """All the files of the first kind that has any."""
    taken = ""
    for paths in kinds:
        switches = [*_NO_BORROWING * (paths[0].name == _BORROWED), *[_NO_PROJECT] * (scope == "project")]
        off = next((f"{switch} is set." for switch in switches if settings.is_on(listing.env, switch)), "")
        present = [path for path in paths if os.path.exists(path)]  # noqa: PTH110  (never raises)
        for path in present:
            listing.add(path, scope, off or taken, once=False)
        if present and not (off or taken):
            taken = f"{present[0]} takes its place."


def _patterns(listing: Listing, own: Path, folders: list[Path]) -> list[str]:
    env = listing.env
    layers = [settings.read(own / "config.json", *(own / name for name in _SETTINGS))]
    files = [Path(file) for file in [env.get("OPENCODE_CONFIG")] if file]
    more = [*folders, *(folder / ".opencode" for folder in folders[::-1])]
    more += [Path(folder) for folder in [env.get("OPENCODE_CONFIG_DIR")] if folder]
    layers += map(settings.read, [*files, *(folder / name for folder in more for name in _SETTINGS)])
    with contextlib.suppress(ValueError, RecursionError):
        layers.append(settings.parse_json(env.get(CONTENT, "")))
    patterns = (each for layer in layers for each in settings.strings(layer.get("instructions")))
    return list(dict.fromkeys(patterns))


def _matches(pattern: str, folders: list[Path]) -> Iterator[Path]:
    for folder in folders[:1] if pattern.startswith("/") else folders:
        found = glob.iglob(pattern.replace("\0", ""), root_dir=folder, recursive=True, include_hidden=True)  # noqa: PTH207
        yield from (Path(os.path.normpath(folder / each)) for each in sorted(islice(found, MOST_MATCHES)))
