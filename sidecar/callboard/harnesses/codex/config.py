"""The settings that Codex has in a folder."""

from pathlib import Path
from typing import NamedTuple

from callboard.harnesses import settings
from callboard.harnesses.instructions import main_checkout, up_to_root


class Config(NamedTuple):
    settings: settings.Settings
    # From the project's root down.
    folders: list[Path]
    trust: str | None


def read(account: Path, cwd: Path, *profiles: Path) -> Config:
    """The user's, then each profile's, and then the project's if it is trusted."""
    chosen = settings.read(account / "config.toml", *profiles)
    folders = up_to_root(cwd, settings.strings(chosen.get("project_root_markers", ".git")))
    levels = (
        settings.at(chosen, "projects", str(each), "trust_level")
        for each in (cwd, folders[0], main_checkout(cwd))
    )
    trust = next(filter(None, levels), None)
    if trust == "trusted":
        chosen = settings.merged(chosen, settings.read(*(each / ".codex/config.toml" for each in folders)))
    return Config(chosen, folders, trust)
