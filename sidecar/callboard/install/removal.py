"""Taking these copies off the machine."""

import contextlib
import shutil
from pathlib import Path

from callboard.install import command, versions
from callboard.system.home import Home


def remove_all(home: Home) -> list[Path]:
    """Every copy, and the commands that lead to one. Returns what is gone: Windows keeps what is open."""
    removed = command.remove(home)
    own = versions.folder(home)
    if home.root:
        # A CALLBOARD_HOME may be a folder that holds other things too.
        copies = versions.installed(home)
        for copy in (*copies, *own.glob(f"{versions.SCRATCH}*")):
            shutil.rmtree(copy, ignore_errors=True)
        with contextlib.suppress(OSError):
            own.rmdir()
        return removed + [copy for copy in copies if not copy.exists()]
    for folder in (own, versions.sent_here() / "versions", versions.sent_here() / "bin"):
        if folder.exists():
            shutil.rmtree(folder, ignore_errors=True)
            if not folder.exists():
                removed.append(folder)
    return removed
