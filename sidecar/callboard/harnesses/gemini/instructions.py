"""The files that Gemini CLI loads at its start."""

import functools
import os
import re
from collections.abc import Iterator
from pathlib import Path

from callboard.harnesses import settings
from callboard.harnesses.gemini import files
from callboard.harnesses.instructions import Listing, Scope, mentions, size_of, up_to_root

IMPORT_HOPS = 5
_NAME = "GEMINI.md"


def add_all(listing: Listing) -> None:
    cwd, account = listing.cwd, listing.account
    chosen = settings.read(account / "settings.json")
    is_trusted = _is_trusted(listing, chosen)
    if is_trusted:
        chosen = settings.merged(chosen, settings.read(cwd / ".gemini/settings.json"))
    names = list(dict.fromkeys([*settings.strings(settings.at(chosen, "context", "fileName")), _NAME]))
    markers = settings.at(chosen, "context", "memoryBoundaryMarkers")
    markers = [".git"] if markers is None else settings.strings(markers)

    def add(path: Path, scope: Scope, skip: str = "") -> None:
        imports = functools.partial(_imports, up_to_root(path.parent, markers)[0])
        listing.add_with_imports(path, scope, skip, imports, IMPORT_HOPS)

    for name in names:
        add(account / name, "user")
    if isinstance(project := files.projects(account).get(os.path.normcase(cwd)), str):
        memory = account / "tmp" / project / "memory"
        add(memory / "MEMORY.md", "memory")
        skip = "" if size_of(memory / "MEMORY.md") is None else "MEMORY.md takes its place."
        for name in names:
            add(memory / name, "memory", skip)
    for path, skip in _of_extensions(listing):
        add(path, "extension", skip)
    for text in sorted(str(folder / name) for folder in up_to_root(cwd, markers) for name in names):
        add(Path(text), "project", "" if is_trusted else "It is loaded once you trust the folder.")
    below = "It is loaded once the agent uses a file in that folder."
    listing.add_the_rest(names, above="It is above the project's root.", below=below)


def _imports(root: Path, path: Path) -> Iterator[tuple[Path, str]]:
    for mention in (each for each in mentions(path) if re.match("[./A-Za-z]", each)):
        if size_of(found := Path(os.path.normpath(path.parent / mention))) is not None:
            is_inside = Path(os.path.realpath(found)).is_relative_to(os.path.realpath(root))
            yield found, "" if is_inside else f"An import must be inside {root}."


def _is_trusted(listing: Listing, chosen: settings.Settings) -> bool:
    if (said := listing.env.get("GEMINI_CLI_TRUST_WORKSPACE")) in ("true", "false"):
        return said == "true"
    if settings.at(chosen, "security", "folderTrust", "enabled") is False:
        return True
    file = listing.env.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or listing.account / "trustedFolders.json"
    rules = sorted(settings.read(Path(file)).items(), key=lambda rule: -len(rule[0]))
    for folder, level in rules:
        top = Path(folder).parent if level == "TRUST_PARENT" else folder
        if listing.cwd.is_relative_to(os.path.realpath(top)):
            return level in ("TRUST_FOLDER", "TRUST_PARENT")
    return False


def _of_extensions(listing: Listing) -> Iterator[tuple[Path, str]]:
    folder = listing.account / "extensions"
    switches = settings.read(folder / "extension-enablement.json")
    for manifest in sorted(folder.glob("*/gemini-extension.json")):
        described, is_on = settings.read(manifest), True
        for rule in settings.strings(settings.at(switches, str(described.get("name")), "overrides")):
            where, here = rule.removeprefix("!"), f"{listing.cwd}/"
            if here.startswith(where[:-1]) if where.endswith("*") else here == where:
                is_on = not rule.startswith("!")
        for name in settings.strings(described.get("contextFileName", _NAME)):
            yield manifest.parent / name, "" if is_on else "Its extension is turned off here."
