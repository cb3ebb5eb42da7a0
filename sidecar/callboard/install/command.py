"""The `callboard` command for those who have no pip's. It runs the launcher, so it follows every upgrade."""

import contextlib
import os
from pathlib import Path

from callboard.errors import Refusal, refusing_os_errors
from callboard.install.versions import sent_folder
from callboard.system import scripts
from callboard.system.home import Home

NAME = f"callboard{scripts.SUFFIX}"


def folder(home: Home) -> Path:
    """A folder with that command alone, for the PATH of a terminal or a session."""
    place = home.state / "bin"
    with contextlib.suppress(OSError):
        _write(place / NAME, home)
    return place


def for_user() -> Path:
    """Where pipx and uv put theirs too, on every platform."""
    return Path.home() / ".local" / "bin" / NAME


def is_missing(home: Home) -> bool:
    """Whether the user has none outside the editor, from any install."""
    places = {*map(Path, os.get_exec_path()), for_user().parent} - {home.state / "bin"}
    return not any(scripts.executable(place / "callboard") for place in places)


def install(home: Home) -> str:
    """Returns what to tell the user. No profile of theirs is edited, and no other command is replaced."""
    path = for_user()
    there = scripts.executable(path.with_suffix("")) or (os.path.lexists(path) and path)
    if there and not _is_ours(Path(there), home):
        raise Refusal(
            "exists", f"{there} is there already, from another install. Remove it to have this one."
        )
    with refusing_os_errors("install_failed", f"Can't write {path}"):
        _write(path, home)
    if path.parent in map(Path, os.get_exec_path()):
        return f"Installed {path}."
    return f"Installed {path}. To use it outside the editor, add {path.parent} to your PATH."


def remove(home: Home) -> list[Path]:
    """Take the user's command away, if it is ours. Returns what was removed."""
    if not _is_ours(path := for_user(), home):
        return []
    path.unlink()
    return [path]


def _write(path: Path, home: Home) -> None:
    if _target(path) != home.launcher:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        scripts.link(path, home.launcher)


def _is_ours(path: Path, home: Home) -> bool:
    return _target(path) == home.launcher or (not home.root and _target(path) == sent_folder() / "bin" / NAME)


def _target(path: Path) -> Path | None:
    if path.is_symlink():
        return path.readlink()
    script = scripts.read(path)
    return Path(script[0][0]) if script else None
