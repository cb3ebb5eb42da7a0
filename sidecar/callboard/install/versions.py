"""The folders of unpacked copies of Callboard, and the removal of old ones."""

import contextlib
import os
import shutil
from pathlib import Path

from callboard.install import launcher
from callboard.system import scripts
from callboard.system.home import Home

# Starts the name of a folder on its way in or out.
SCRATCH = ".scratch-"


def folder(home: Home) -> Path:
    """Where a VSIX unpacks. Each copy in it is named VERSION, or VERSION+BUILD."""
    return home.data / "versions"


def sent_folder() -> Path:
    """Where `hosts add --install` puts `versions` and `bin/callboard`, on any platform."""
    return Path.home() / ".local" / "share" / "callboard"


def installed(home: Home) -> list[Path]:
    # A copy that was sent here is the usual home's, and no CALLBOARD_HOME's.
    places = {folder(home)} if home.root else {folder(home), sent_folder() / "versions"}
    return sorted(
        {copy for place in places for copy in place.glob("[0-9]*") if (copy / "callboard").is_dir()}
    )


def runs_from(place: Path, command: list[str]) -> bool:
    """Whether a command runs code from inside this folder."""
    prefixes = tuple(os.path.normcase(each) + os.sep for each in (place, place.resolve()))
    return any(os.path.normcase(word).startswith(prefixes) for word in command)


def sweep(home: Home) -> None:
    """Remove the copies that the launcher has left behind, unless a process runs from them."""
    if not installed(home):
        return
    with contextlib.suppress(OSError), launcher.locked(home):
        for copy in _not_running(_left_behind(home)):
            # Whole or gone, never a part. Windows refuses this while a file inside is open.
            with contextlib.suppress(OSError):
                shutil.rmtree(copy.rename(copy.with_name(SCRATCH + copy.name)))
        for leftover in folder(home).glob(f"{SCRATCH}*"):
            shutil.rmtree(leftover, ignore_errors=True)


def _left_behind(home: Home) -> list[Path]:
    if not (current := launcher.current(home)):
        return []
    sent = scripts.read(sent_folder() / "bin" / "callboard")
    named = current.command + (sent[0] if sent else [])
    return [
        copy
        for copy in installed(home)
        if not runs_from(copy, named) and not launcher.is_newer(copy.name.partition("+")[0], current.version)
    ]


def _not_running(copies: list[Path]) -> list[Path]:
    if not copies:
        return []
    import psutil

    # Keeper, sidecar, MCP server and command line are all started by the path of their copy.
    words = [word for process in psutil.process_iter(["cmdline"]) for word in process.info["cmdline"] or []]
    return [copy for copy in copies if not runs_from(copy, words)]
