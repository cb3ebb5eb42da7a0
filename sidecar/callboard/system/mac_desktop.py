"""On macOS, what descends from an SSH log-in can't read the keychain, where agents keep their sign-ins.

launchd can start a program in the session of the Mac's own screen instead.
"""

import os
import plistlib
import sys
from collections.abc import Mapping
from pathlib import Path

from callboard.system import programs

LAUNCHCTL_TIMEOUT = 10


def job(label: str, argv: list[str], env: Mapping[str, str]) -> dict[str, object]:
    """A launchd job that runs as soon as it is loaded."""
    return {
        "Label": label,
        "ProgramArguments": argv,
        "EnvironmentVariables": dict(env),
        "RunAtLoad": True,
        # Agents descend from it: they outlive it, and are not slowed as background work is.
        "AbandonProcessGroup": True,
        "ProcessType": "Interactive",
    }


def domain() -> str:
    """launchd's name for the session at the Mac's own screen."""
    if sys.platform == "win32":
        raise NotImplementedError
    return f"gui/{os.getuid()}"


def start(label: str, argv: list[str], env: Mapping[str, str], folder: Path) -> bool:
    """Returns False if nobody is logged in at the screen. The variables go into a file in that folder."""
    (file := folder / f"{label}.plist").write_bytes(plistlib.dumps(job(label, argv, env)))
    # The job stays loaded after its first run.
    return _launchctl("kickstart", f"{domain()}/{label}") or _launchctl("bootstrap", domain(), str(file))


def _launchctl(*words: str) -> bool:
    return programs.run(["launchctl", *words], timeout=LAUNCHCTL_TIMEOUT).code == 0
