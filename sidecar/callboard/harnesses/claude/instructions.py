"""The files that Claude Code loads at its start."""

import functools
import os
import re
import sys
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from callboard.harnesses import settings
from callboard.harnesses.instructions import Listing, Scope, main_checkout, mentions, size_of, text_of
from callboard.harnesses.spec import expanded

_MANAGED_ON = {"darwin": "/Library/Application Support/ClaudeCode", "win32": "C:/Program Files/ClaudeCode"}
MANAGED = Path(_MANAGED_ON.get(sys.platform, "/etc/claude-code"))
IMPORT_HOPS = 4
MEMORY_LINES, MEMORY_BYTES = 200, 25_000

_OWN = ("CLAUDE.md", ".claude/CLAUDE.md")
_LOCAL = "CLAUDE.local.md"
_SHARED = ("AGENTS.md", ".claude/AGENTS.md")
# Why those are left out, by the setting `instructionFiles`.
_SHARED_UNDER = {"claude-md-and-agents-md": "", "claude-md": "`instructionFiles` leaves it out."}
_PATHS = re.compile(r"\A---\s*\n(?:(?!---).*\n)*?paths:")


def settings_in(account: Path, cwd: Path) -> settings.Settings:
    own = cwd / ".claude"
    return settings.read(account / "settings.json", own / "settings.json", own / "settings.local.json")


def add_all(listing: Listing) -> None:
    cwd = listing.cwd
    chosen = settings_in(listing.account, cwd)
    add = functools.partial(_add, listing, settings.strings(chosen.get("claudeMdExcludes")))
    homes: list[tuple[Path, Scope]] = [(MANAGED, "managed"), (listing.account, "user")]
    for folder, scope in homes:
        add(folder / "CLAUDE.md", scope)
        for rule in _rules(folder / ("rules" if scope == "user" else ".claude/rules")):
            add(rule, scope, _condition(rule))
    folders = [*reversed(cwd.parents), cwd]
    users = Path(os.path.realpath(listing.account), "CLAUDE.md")
    candidates = (folder / name for folder in folders for name in (*_OWN, _LOCAL))
    own = [path for path in candidates if size_of(path) is not None and path != users]
    mode = settings.at(chosen, "pluginConfigs", "agents-md@builtin", "options", "instructionFiles")
    outranked = f"It is read only where there is no CLAUDE.md, and there is {own[-1]}." if own else ""
    outranked = _SHARED_UNDER.get(str(mode), outranked)
    for folder in folders:
        for name in _OWN:
            add(folder / name, "project")
        for rule in _rules(folder / ".claude/rules"):
            add(rule, "project", _condition(rule))
        add(folder / _LOCAL, "local")
        for name in _SHARED:
            add(folder / name, "project", outranked)
    _add_memory(listing, chosen)
    below = "It is loaded once the agent reads a file in that folder."
    listing.add_the_rest(["CLAUDE.md", _LOCAL, "AGENTS.md"], above="", below=below)


def _add(listing: Listing, excluded: list[str], path: Path, scope: Scope, skip: str = "") -> None:
    if settings.is_on(listing.env, "CLAUDE_CODE_DISABLE_CLAUDE_MDS"):
        skip = "CLAUDE_CODE_DISABLE_CLAUDE_MDS is set."
    elif scope != "managed" and any(fnmatchcase(str(path), pattern) for pattern in excluded):
        skip = "`claudeMdExcludes` names it."
    listing.add_with_imports(path, scope, skip, functools.partial(_imports, listing, scope), IMPORT_HOPS)


def _imports(listing: Listing, scope: Scope, path: Path) -> Iterator[tuple[Path, str]]:
    for mention in mentions(path):
        name = expanded(mention.partition("#")[0].replace("\\ ", " ").rstrip(".,;:!?)"), listing.env)
        found = Path(os.path.normpath(path.parent / name))
        if size_of(found) is None:
            continue
        if "\0" in text_of(found) or found.suffix.lower() in (".png", ".jpg", ".jpeg", ".gif", ".pdf"):
            yield found, "It is not text."
        elif scope != "user" and not found.is_relative_to(listing.cwd):
            # The record of that consent lies beside the credentials, which we never read.
            yield found, "It is outside the folder, so it is loaded only if you have allowed such imports."
        else:
            yield found, ""


def _rules(folder: Path, seen: frozenset[str] = frozenset()) -> Iterator[Path]:
    """In the order in which the disk gives them, as it takes them."""
    real = os.path.realpath(folder)
    if real in seen or not os.access(folder, os.R_OK | os.X_OK) or not folder.is_dir():
        return
    for path in folder.iterdir():
        if path.is_dir():
            yield from _rules(path, seen | {real})
        elif path.suffix == ".md":
            yield path


def _condition(rule: Path) -> str:
    has_paths = _PATHS.match(text_of(rule))
    return "It is loaded once the agent reads a file that its `paths` name." if has_paths else ""


def _add_memory(listing: Listing, chosen: settings.Settings) -> None:
    project = re.sub("[^a-zA-Z0-9]", "-", str(main_checkout(listing.cwd)))
    folder = listing.account / "projects" / project / "memory"
    if isinstance(own := chosen.get("autoMemoryDirectory"), str):
        folder = Path(expanded(own, listing.env))
    is_off = chosen.get("autoMemoryEnabled") is False
    is_off |= settings.is_on(listing.env, "CLAUDE_CODE_DISABLE_AUTO_MEMORY")
    text = text_of(folder / "MEMORY.md").strip()
    is_long = text.count("\n") >= MEMORY_LINES or len(text.encode()) > MEMORY_BYTES
    cut = f"Only its first {MEMORY_LINES} lines, and {MEMORY_BYTES:,} bytes at most." if is_long else ""
    listing.add(folder / "MEMORY.md", "memory", "Auto memory is turned off." if is_off else "", note=cut)
    for topic in sorted(folder.glob("*.md")):
        listing.add(topic, "memory", "The agent reads it when it needs it.")
