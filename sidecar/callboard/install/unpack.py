"""What a VSIX does at the start of each window. It runs from the archives, so nothing here is compiled.

`bundle.json` names the archives for each Python. They unpack over one another into one folder.
"""

import contextlib
import hashlib
import json
import os
import shutil
import sys
import sysconfig
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from callboard import __version__
from callboard.errors import Refusal
from callboard.install import command, launcher, versions
from callboard.system import programs, scripts, sockets
from callboard.system.home import Home

# What the extension tells apart. At the first, it tries another Python.
EXIT_STATUS = {"unfit_python": 3, "uninstalled": 5}
REFUSED = 4
# Never a virtual environment's, which may go with its project.
PYTHON: str = launcher.base_python()
# No sidecar starts without these, and all of them are compiled.
_LOAD = "import sys; sys.path.insert(0, sys.argv[1]); import msgspec, orjson, psutil, watchfiles"


class Bundle:
    def __init__(self, folder: Path) -> None:
        manifest = json.loads((folder / "bundle.json").read_bytes())
        self.target: str = manifest["target"]
        if (version := _python_version()) not in manifest["pythons"]:
            known = ", ".join(manifest["pythons"])
            raise _unfit(f"and this package has libraries only for Python {known}")
        self.archives: list[Path] = [folder / name for name in manifest["pythons"][version]]
        build = os.fsencode(f"{manifest['build']} {version} {Path(PYTHON).resolve()}")
        self.name = f"{__version__}+{hashlib.sha256(build).hexdigest()[:10]}"

    def is_whole_in(self, place: Path) -> bool:
        """A power cut soon after unpacking leaves empty files, and a disk cleaner takes some away."""
        sizes: dict[str, int] = {}
        for archive in self.archives:
            with _opened(archive) as files:
                sizes |= {each.filename: each.file_size for each in files.infolist() if not each.is_dir()}
        try:
            return all((place / name).stat().st_size == size for name, size in sizes.items())
        except OSError:
            return False

    def unpack(self, place: Path) -> None:
        """All at once, or not at all. The caller holds the lock."""
        scratch = place.with_name(versions.SCRATCH + "unpacking")
        draft = scratch / "new"
        shutil.rmtree(scratch, ignore_errors=True)
        try:
            for archive in self.archives:
                with _opened(archive) as files:
                    files.extractall(draft)
            if error := _load_error(_command_in(draft)):
                raise _unfit(f"which can't load this package's libraries for {self.target} ({error})")
            if place.exists():
                # Something may run from it. Windows then refuses this, where deleting would leave a part.
                place.rename(scratch / "old")
            draft.rename(place)
        except OSError as error:
            message = f"Can't unpack Callboard in {place.parent}: {error.strerror}."
            raise Refusal("bad_home", message) from None
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def main(folder: str, purpose: str) -> int:
    """The purpose is `start`, `start-unasked` when no person asked for that, or `install-command`."""
    try:
        home = Home()
        if purpose == "start-unasked" and launcher.uninstalled_mark(home).exists():
            raise Refusal("uninstalled", "Callboard was uninstalled.")
        launcher.undo_uninstall(home)
        prepared = prepare(home, Bundle(Path(folder)))
        if purpose == "install-command":
            prepared["notice"] = command.install(home)
    except (Refusal, OSError) as error:
        sys.stderr.buffer.write(str(error).encode(errors="replace"))
        return EXIT_STATUS.get(error.code, REFUSED) if isinstance(error, Refusal) else REFUSED
    print(json.dumps(prepared))
    return 0


def prepare(home: Home, bundle: Bundle) -> dict[str, object]:
    """Leave the launcher on a Callboard that loads, and is at least as new as this one."""
    notice, is_rebuilt = None, False
    with launcher.locked(home):
        place, before = versions.folder(home) / bundle.name, scripts.read(home.launcher)
        ours, is_whole = _command_in(place), place.exists() and bundle.is_whole_in(place)
        current = launcher.current(home)
        if current and (
            (versions.runs_from(place, current.command) and not is_whole) or _load_error(current.command)
        ):
            current = None
        if current is None or _replaces(place, current):
            if not is_whole or _load_error(ours):
                bundle.unpack(place)
            try:
                if current:
                    launcher.self_test(ours)
                launcher.point_at(home, ours)
                current = launcher.Current(__version__, ours)
                is_rebuilt = before is not None and before[1].endswith(f" {__version__}")
            except Refusal as refusal:
                notice = str(refusal)
    assert current
    if versions.runs_from(place, current.command):
        # For psutil.
        sys.path.insert(0, str(place))
        versions.sweep(home)
    return {
        "command": current.command,
        "commandFolder": str(command.folder(home)),
        "commandIsMissing": command.is_missing(home),
        "notice": notice,
        # `up` goes by version, so it would leave that one on the old code, and its hooks on the old Python.
        "sidecarIsStale": is_rebuilt and sockets.is_listening(home.socket),
    }


def _replaces(place: Path, current: launcher.Current) -> bool:
    if current.version != __version__:
        return launcher.is_newer(__version__, current.version)
    # Another build of this version, or this one for another Python.
    is_unpacked = versions.runs_from(place.parent, current.command)
    return is_unpacked and not versions.runs_from(place, current.command)


def _command_in(place: Path) -> list[str]:
    return [PYTHON, *scripts.PYTHON_FLAGS, str(place / "callboard" / "__main__.py")]


def _load_error(install: list[str]) -> str:
    """Why an install doesn't load, as after its Python was upgraded in place. Empty if it does."""
    python, *_, entry = install
    if not Path(entry).exists():
        return f"{entry} is missing"
    try:
        test = programs.run([python, "-I", "-c", _LOAD, str(Path(entry).parents[1])], timeout=None)
    except OSError as error:
        return str(error)
    return test.last_error if test.code else ""


@contextlib.contextmanager
def _opened(archive: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(archive) as files:
            yield files
    except (zipfile.BadZipFile, zlib.error, EOFError, FileNotFoundError) as error:
        raise Refusal("damaged", f"{archive} is damaged ({error}). Install the extension again.") from None


def _python_version() -> str:
    """As `bundle.json` has it, if this is a usual build of CPython."""
    version = sysconfig.get_python_version()
    if sys.implementation.name != "cpython":
        return f"{version} ({sys.implementation.name})"
    return f"{version} (free-threaded)" if sysconfig.get_config_var("Py_GIL_DISABLED") else version


def _unfit(why: str) -> Refusal:
    return Refusal("unfit_python", f"{PYTHON} is Python {_python_version()}, {why}.")
