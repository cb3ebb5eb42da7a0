"""The `current` launcher: the one script through which everyone starts the sidecar.

A newer install rewrites it after a self-test. An older one leaves it alone, unless what it names is gone.
"""

import os
import re
import shlex
import sys
from pathlib import Path

from callboard import __version__
from callboard.errors import Refusal
from callboard.home import Home

# Isolated, so that no variable or folder of the caller's decides which code runs.
OWN_COMMAND = [sys.executable, "-I", str(Path(__file__).resolve().with_name("__main__.py"))]

# Sidecar and keeper never carry these, or stopping that session would take them along.
SESSION_VARIABLES = ("CALLBOARD_SESSION_ID", "CALLBOARD_TOKEN")


def is_newer(version: str, than: str) -> bool:
    def rank(text: str) -> tuple[list[int], bool, list[int]]:
        release, suffix = re.findall(r"([\d.]*)(.*)", text)[0]
        # 1.0rc1 comes before 1.0.
        return _numbers(release), not suffix, _numbers(suffix)

    return rank(version) > rank(than)


def _numbers(text: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", text)]


def write_script(path: Path, command: list[str], comment: str) -> None:
    write_whole(path, os.fsencode(f'#!/bin/sh\n# {comment}\nexec {shlex.join(command)} "$@"\n'), 0o700)


def write_whole(path: Path, content: bytes, mode: int = 0o600) -> None:
    """Readers see the old content or the new, never a part. Nothing is written if nothing would change."""
    if path.is_file() and path.read_bytes() == content:
        return
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(content)
        draft.chmod(mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def current_version(home: Home) -> str | None:
    """The version that the launcher starts, or None if it would start nothing."""
    try:
        _, comment, line = os.fsdecode(home.launcher.read_bytes()).split("\n", 2)
        _, python, _, main, _ = shlex.split(line)
    except (OSError, ValueError):
        return None
    return comment.split()[-1] if Path(python).exists() and Path(main).exists() else None


def offer_this_install(home: Home) -> None:
    """Make this install the current one if it is the newest. If it fails its self-test, the old one stays."""
    import fcntl

    home.create()
    with (home.state / "current.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        current = current_version(home)
        if current and not is_newer(__version__, current):
            return
        if current:
            self_test()
        write_script(home.launcher, OWN_COMMAND, f"callboard {__version__}")


def self_test() -> str:
    """Load all of this install in a process of its own. Returns what `doctor` finds, as JSON."""
    import subprocess

    test = subprocess.run([*OWN_COMMAND, "sidecar", "--self-test"], capture_output=True, text=True)
    if test.returncode:
        cause = (test.stderr.strip() or f"exit code {test.returncode}").splitlines()[-1]
        raise Refusal(
            "self_test_failed", f"Callboard {__version__} fails its self-test ({cause}). Reinstall it."
        )
    return test.stdout


def daemon_environment(home: Home) -> dict[str, str]:
    environment = {name: value for name, value in os.environ.items() if name not in SESSION_VARIABLES}
    if home.root:
        environment["CALLBOARD_HOME"] = str(home.root)
    return environment
