"""Where personas are, and which of several with one name counts."""

import asyncio
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from msgspec import structs

from callboard import config
from callboard.config import ConfigError
from callboard.core.order import by_name
from callboard.core.text import is_unicode
from callboard.errors import Refusal
from callboard.harnesses.instructions import up_to_root
from callboard.harnesses.spec import expanded
from callboard.personas import file
from callboard.personas.file import Origin, Persona
from callboard.sessions.part import Part
from callboard.sessions.settings import LiveSettings
from callboard.system.home import Home
from callboard.system.scripts import is_path

PACK = Path(__file__).with_name("pack")
# How many folders deep a persona may lie.
DEEPEST = 4


@dataclass(frozen=True, slots=True)
class Entry:
    name: str
    # None with an error. An earlier version of the file might give more than this one is meant to.
    persona: Persona | None
    error: str | None = None


class Personas(Part):
    """Files are read at each use, so there is nothing to watch."""

    def __init__(self, settings: LiveSettings, home: Home) -> None:
        self._settings, self._home = settings, home
        # Read at start: an update may delete these files.
        self._pack = {path: path.read_text("utf-8") for path in sorted(PACK.glob("*.md"))}

    async def all(self, cwd: str, env: Mapping[str, str]) -> tuple[list[Persona], list[str]]:
        """Those that apply in a folder, by name, and what is wrong with any file."""
        entries = await self._entries(cwd, env)
        winners = {entry.name: entry.persona for entry in entries}
        personas = [persona for name in sorted(winners, key=by_name) if (persona := winners[name])]
        return personas, [entry.error for entry in entries if entry.error]

    async def find(self, reference: str, cwd: str, env: Mapping[str, str], *, any_file: bool) -> Persona:
        """By name or, with `any_file`, by path."""
        if any_file and (is_path(reference) or reference.endswith(".md")):
            path = Path(cwd, expanded(reference, env))
            found = await asyncio.to_thread(self._read, path, "user")
            if found is None:
                raise Refusal(
                    "unknown_persona", f"There is no persona in {path}.", hint="See `callboard personas`."
                )
        else:
            entries = {entry.name: entry for entry in await self._entries(cwd, env)}
            if (found := entries.get(reference)) is None:
                names = ", ".join(sorted(entries, key=by_name)[:20])
                raise Refusal("unknown_persona", f"There is no persona {reference!r}, only {names}.")
        # One that it hides is never started in its place.
        if found.persona is None:
            raise Refusal("bad_persona", str(found.error))
        return found.persona

    async def _entries(self, cwd: str, env: Mapping[str, str]) -> list[Entry]:
        """A later entry overrides an earlier one of the same name."""
        self._settings.refresh()
        return await asyncio.to_thread(lambda: list(self._read_all(cwd, env)))

    def _read_all(self, cwd: str, env: Mapping[str, str]) -> Iterator[Entry]:
        for path, text in self._pack.items():
            yield Entry(path.stem, self._parse(path, text, "built-in"))
        seen = set()
        for folder, origin in self._folders(cwd, env):
            # A home that is a project as well is still the user's own.
            if (real := os.path.realpath(folder)) not in seen or origin == "user":
                seen.add(real)
                yield from filter(None, (self._read(path, origin) for path in _files_in(folder)))
        for folder in self._packs(env):
            if not os.path.isdir(folder):  # noqa: PTH112  (never raises)
                yield Entry("", None, f"{self._home.config}: personas.packs: there is no folder {folder}.")

    def _folders(self, cwd: str, env: Mapping[str, str]) -> Iterator[tuple[Path, Origin]]:
        for harness in self._settings.catalogue.harnesses.values():
            if harness.spec.agent_folders and (account := harness.spec.account_folder(env, cwd)):
                in_account, in_project = harness.spec.agent_folders
                yield account / in_account, "harness"
                yield from ((each / in_project, "project") for each in up_to_root(Path(cwd), [".git"]))
        yield from ((folder, "user") for folder in self._packs(env))
        yield self._home.config.with_name("personas"), "user"

    def _packs(self, env: Mapping[str, str]) -> list[Path]:
        beside = self._home.config.parent
        return [beside / expanded(pack, env) for pack in self._settings.config.personas.packs]

    def _read(self, path: Path, origin: Origin) -> Entry | None:
        text = ""
        try:
            if not (is_unicode(str(path)) and os.path.isfile(path)):  # noqa: PTH113  (never raises)
                return None
            text = config.read_text(path)
            if path.stem.lower() == "readme" and not file.starts_with_front_matter(text):
                return None
            if origin != "user" and not file.is_meant_as_one(text):
                return None
            persona = self._parse(path, text, origin)
        except ConfigError as error:
            return Entry(file.name_in(path, text), None, f"{error}.".replace("?.", "?"))
        return Entry(persona.name, persona)

    def _parse(self, path: Path, text: str, origin: Origin) -> Persona:
        """One that names no harness is for the one whose own files have this form."""
        harnesses = [harness for harness in self._settings.catalogue.harnesses.values() if harness.is_agent]
        persona = file.parse(path, text, origin, [harness.id for harness in harnesses])
        usual = next((harness.id for harness in harnesses if harness.spec.agent_folders), None)
        return structs.replace(persona, harness=persona.harness or usual)


def _files_in(folder: Path) -> Iterator[Path]:
    """Packs are often linked in, so links are followed, but never in a circle."""
    seen = {os.path.realpath(folder)}
    for parent, folders, names in os.walk(folder, followlinks=True):
        yield from (Path(parent, name) for name in sorted(names) if _is_markdown(name))
        below = {name: os.path.realpath(Path(parent, name)) for name in sorted(folders) if name[0] != "."}
        is_deep = len(Path(parent).relative_to(folder).parts) >= DEEPEST
        folders[:] = [] if is_deep else [name for name, real in below.items() if real not in seen]
        seen.update(below.values())


def _is_markdown(name: str) -> bool:
    return name.lower().endswith(".md") and not name.startswith(".")
