"""Cures for a sidecar or keeper that doesn't answer. None ends the only holder of a session."""

import sys

import psutil

from callboard.system import own_processes
from callboard.system.home import Home
from callboard.upkeep.doctor.check import Cure, types

_ONLY_HOLDER = (
    "Don't end it: the sessions still run, and would end with it. If it waits for a disk or a network "
    "folder, bring that back. Otherwise let the agents finish their work first."
)


def for_sidecar(home: Home) -> Cure:
    is_keeper_ready = bool(own_processes.in_role(home, "keeper")) and home.keeper_socket.exists()
    return _cure(home, "sidecar", has_stand_in=is_keeper_ready)


def for_keeper(home: Home, *, sidecar_answers: bool) -> Cure:
    # On Windows a console ends with its keeper.
    return _cure(home, "keeper", has_stand_in=sidecar_answers and sys.platform != "win32")


def _cure(home: Home, role: own_processes.Role, *, has_stand_in: bool) -> Cure:
    if not (found := own_processes.in_role(home, role)):
        return "It has gone since. Check again.", None
    pid = found[0].pid
    if sys.platform != "win32" and found[0].status() == psutil.STATUS_STOPPED:
        return f"It is stopped. Resume it with `kill -CONT {pid}`.", types("Resume It…", f"kill -CONT {pid}")
    if not has_stand_in and (own_processes.held(home) or own_processes.with_a_token(home)):
        return _ONLY_HOLDER, None
    command = f"taskkill /F /PID {pid}" if sys.platform == "win32" else f"kill -9 {pid}"
    return f"End it with `{command}`. Sessions go on, and another {role} takes over.", types(
        "End It…", command
    )
