"""Finding one home's processes without asking any of them."""

import contextlib
import os
import re
import sys
from itertools import pairwise
from pathlib import Path
from typing import Literal

import psutil

from callboard.system import trees
from callboard.system.home import Home

Role = Literal["sidecar", "keeper", "autostart"]


def in_role(home: Home, role: Role) -> list[psutil.Process]:
    """Each has its lock file open for as long as it lives, which no other home's has.

    That file may be deleted. Then it is still named in the keeper's command line, and in the watchdog's.
    """
    lock, found = home.state / f"{role}.lock", set()
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            its_role = role_of(process)
            if its_role in ("keeper", "watchdog") and _is_mine_and_names(process, lock):
                found.add(process if its_role == "keeper" else process.parent())
            elif its_role == role and os.path.realpath(lock) in (file.path for file in process.open_files()):
                found.add(process)
    return _outside_containers(home, [each for each in found if each and role_of(each) == role])


def _is_mine_and_names(process: psutil.Process, lock: Path) -> bool:
    return str(lock) in trees.command_line(process) and process.username() == psutil.Process().username()


def role_of(process: psutil.Process) -> str | None:
    """The word that follows Callboard's entry point in its command line."""
    with contextlib.suppress(psutil.Error):
        words = trees.command_line(process)[:6]
        for word, following in pairwise(words):
            if Path(word).parts[-2:] == ("callboard", "__main__.py"):
                return following
    return None


def with_a_token(home: Home) -> list[psutil.Process]:
    """The processes that its sessions run, and those that they left behind."""
    ours = re.compile(rf"\w+\.{home.tag}\.")
    found = trees.matching(lambda each: bool(ours.match(trees.environment(each).get("CALLBOARD_TOKEN", ""))))
    return _outside_containers(home, found)


def _outside_containers(home: Home, processes: list[psutil.Process]) -> list[psutil.Process]:
    """Linux shows a container's processes too, whose own home may have the same path, and so the same tag."""

    def is_elsewhere(process: psutil.Process) -> bool:
        theirs = Path(f"/proc/{process.pid}/root{home.state}")
        with contextlib.suppress(OSError):
            return theirs.exists() and not (home.state.exists() and theirs.samefile(home.state))
        return False

    return [each for each in processes if sys.platform != "linux" or not is_elsewhere(each)]


def session_programs(home: Home) -> list[psutil.Process]:
    """The programs whose terminals a keeper holds, even those that have cleared their environment."""
    keepers = in_role(home, "keeper")
    if sys.platform == "win32":
        # Its children there are console hosts, and it has one of its own.
        return with_a_token(home) if keepers else []
    pids = {keeper.pid for keeper in keepers}
    children = trees.matching(lambda each: each.ppid() in pids) if pids else []
    return [child for child in children if trees.is_alive(child) and not _is_a_sidecar(home, child)]


def _is_a_sidecar(home: Home, process: psutil.Process) -> bool:
    """A keeper is the parent of one that it restarted, which starts as its copy, then as the launcher."""
    with contextlib.suppress(psutil.Error):
        is_starting = trees.command_line(process)[-2:] == [str(home.launcher), "sidecar"]
        return is_starting or role_of(process) in ("sidecar", "keeper")
    return True
