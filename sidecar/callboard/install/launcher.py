"""The `current` launcher: the one script through which everyone starts the sidecar.

A newer install rewrites it after a self-test. An older one leaves it alone, unless what it names is gone.
"""

import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from callboard import __version__
from callboard.errors import Refusal
from callboard.system import files, scripts
from callboard.system.back_off import wait_until
from callboard.system.files import write_whole
from callboard.system.home import Home

# Sidecar and keeper never carry these, or stopping that session would take them along.
SESSION_VARIABLES = ("CALLBOARD_SESSION_ID", "CALLBOARD_TOKEN")

# In seconds. Another command may be unpacking an install and testing it.
SELF_TEST_TIMEOUT, LOCK_TIMEOUT = 60, 120

_STARTED_AT = time.time()


class Current(NamedTuple):
    version: str
    command: list[str]


def is_newer(version: str, than: str) -> bool:
    # Every command asks this of two that are the same, and should not wait for a library.
    if version == than:
        return False
    # Before a VSIX is unpacked, this is imported from its archive.
    from packaging.version import InvalidVersion, Version

    def rank(text: str) -> Version:
        try:
            return Version(Version(text).public)
        except InvalidVersion:
            # Such as npm's 1.2.0-nightly.3, which comes before 1.2.0.
            release = re.match(r"[0-9]{1,9}(\.[0-9]{1,9})*", text)
            return Version(f"{release[0] if release else 0}.dev0")

    return rank(version) > rank(than)


def base_python() -> str:
    """This Python outside any virtual environment, by the path that it was given.

    No more links are followed, because an upgrade by Homebrew deletes the versioned folder behind them.
    """
    python = Path(sys.executable)
    # With -S, as the extension runs it, sys.prefix knows nothing of a virtual environment.
    while (python.parent.parent / "pyvenv.cfg").exists():
        if not python.is_symlink():
            return str(getattr(sys, "_base_executable", python))
        python = python.parent / python.readlink()
    return str(python)


def write_script(path: Path, command: list[str], comment: str) -> None:
    write_whole(path, scripts.text_of(command, comment, path.parent), 0o700)


def current(home: Home) -> Current | None:
    """What the launcher starts, or None if it would start nothing."""
    match scripts.read(home.launcher):
        case [python, *_, main] as command, comment if Path(python).exists() and Path(main).exists():
            return Current(comment.rpartition(" ")[2], list(command))
    return None


def current_version(home: Home) -> str | None:
    found = current(home)
    return found.version if found else None


def offer_this_install(home: Home) -> None:
    """Make this install the current one if it is the newest. If it fails its self-test, the old one stays."""
    undo_uninstall(home)
    with locked(home):
        version = current_version(home)
        if version and not is_newer(__version__, version):
            return
        if version:
            self_test()
        point_at(home, scripts.OWN_COMMAND)


def uninstalled_mark(home: Home) -> Path:
    return home.state / "uninstalled"


def undo_uninstall(home: Home) -> None:
    """Only a command that was given after `uninstall` undoes it, not one that merely reconnects."""
    try:
        marked_at = uninstalled_mark(home).stat().st_mtime
    except OSError:
        return
    # A mark from the future was made before the clock was set back.
    if _STARTED_AT < marked_at <= time.time():
        raise Refusal("uninstalled", "Callboard was uninstalled meanwhile. `callboard up` starts it again.")
    uninstalled_mark(home).unlink(missing_ok=True)


@contextmanager
def locked(home: Home) -> Iterator[None]:
    """Take this from reading the launcher until it is rewritten, and while unpacked copies come and go."""
    home.create()
    with (path := home.state / "current.lock").open("ab") as lock:
        if not wait_until(lambda: files.try_lock(lock), LOCK_TIMEOUT):
            cure = "Resume or end that command, and try again."
            raise Refusal("timeout", f"Another command has held {path} for {LOCK_TIMEOUT} seconds. {cure}")
        yield


def point_at(home: Home, command: list[str]) -> None:
    write_script(home.launcher, command, f"callboard {__version__}")


def self_test(command: list[str] = scripts.OWN_COMMAND) -> None:
    """Load all of an install in a process of its own."""
    from callboard.system import programs

    try:
        test = programs.run([*command, "sidecar", "--self-test"], timeout=SELF_TEST_TIMEOUT)
    except TimeoutError:
        cause = f"no answer in {SELF_TEST_TIMEOUT} seconds"
    else:
        if not test.code:
            return
        cause = test.last_error
    raise Refusal("self_test_failed", f"Callboard {__version__} fails its self-test ({cause}). Reinstall it.")


def daemon_environment(home: Home) -> dict[str, str]:
    environment = {name: value for name, value in os.environ.items() if name not in SESSION_VARIABLES}
    if home.root:
        environment["CALLBOARD_HOME"] = str(home.root)
    return environment
