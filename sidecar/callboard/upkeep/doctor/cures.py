"""Cures for a sidecar or keeper that doesn't answer. None ends the only holder of a session."""

import sys

import psutil

from callboard.system import own_processes
from callboard.system.home import Home
from callboard.upkeep.doctor.check import Cure, offer

_ONLY_HOLDER = (
    "Don't end it: the sessions still run, and would end with it. If it waits for a disk or a network "
    "folder, bring that back. Otherwise let the agents finish their work first."
)


def for_process(home: Home, role: own_processes.Role, *, sidecar_answers: bool = False) -> Cure:
    if not (found := own_processes.in_role(home, role)):
        return "It has gone since. Check again.", None
    pid = found[0].pid
    if sys.platform != "win32" and found[0].status() == psutil.STATUS_STOPPED:
        command = f"kill -CONT {pid}"
        return f"It is stopped. Resume it with `{command}`.", offer("Resume It…", "shell", command)
    if role == "sidecar":
        has_stand_in = bool(own_processes.in_role(home, "keeper")) and home.keeper_socket.exists()
    else:
        # On Windows a console ends with its keeper.
        has_stand_in = sidecar_answers and sys.platform != "win32"
    if not has_stand_in and (own_processes.session_programs(home) or own_processes.with_a_token(home)):
        return _ONLY_HOLDER, None
    command = f"taskkill /F /PID {pid}" if sys.platform == "win32" else f"kill -9 {pid}"
    cure = f"End it with `{command}`. Sessions go on, and another {role} takes over."
    return cure, offer("End It…", "shell", command)
