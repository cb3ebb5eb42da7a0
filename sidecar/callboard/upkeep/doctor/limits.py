"""The system's limits. Each is tried, since its figures don't tell what others have taken."""

import contextlib
import errno
import os
import shutil
import sys
import tempfile
from pathlib import Path

from callboard.system.home import Home
from callboard.system.limits import SPARE_FILES
from callboard.upkeep.doctor.check import Check, Cure, failed, offer, ok, warning
from callboard.upkeep.doctor.running import nearest

FEW_FILES = 4096
MOST_MAC_PTYS = 999
FEW_PTYS = 32
MIB = 1 << 20
NO_ROOM, LITTLE_ROOM = 16 * MIB, 512 * MIB


def files(home: Home) -> list[Check]:
    if sys.platform == "win32":
        return []
    import resource

    from callboard.system import own_processes

    # The sidecar raises its soft limit by itself.
    limit, used = resource.getrlimit(resource.RLIMIT_NOFILE)[1], 0
    cure = "Raise the hard limit (`ulimit -Hn`). It counts from Callboard's next start with no session."
    button = None
    ours = [*own_processes.in_role(home, "sidecar"), *own_processes.in_role(home, "keeper")]
    if ours and sys.platform == "linux":
        limits = {each: each.rlimit(resource.RLIMIT_NOFILE)[0] for each in ours}
        limit, used = min(((limits[each], each.num_fds()) for each in ours), key=lambda its: its[0] - its[1])
        raising = f"sudo prlimit --nofile={max(2 * limit, 10240)} --pid"
        commands = "; ".join(f"{raising} {each.pid}" for each in ours if limits[each] == limit)
        cure = f"`{commands}` raises it now. To keep it so, raise the hard limit (`ulimit -Hn`)."
        button = offer("Raise It…", "shell", commands)
    elif ours:
        used = ours[0].num_fds()
    if limit == resource.RLIM_INFINITY:
        return [ok("limits.files", "No hard limit on open files.")]
    text = f"Callboard has {used} of {limit} files open." if used else f"Up to {limit} open files."
    if limit - used <= SPARE_FILES:
        return [failed("limits.files", text, cure, button)]
    if limit < FEW_FILES or used > 0.6 * limit:
        return [warning("limits.files", f"{text} Each session takes a few.", cure, button)]
    return [ok("limits.files", text)]


def ptys() -> list[Check]:
    if sys.platform == "win32":
        return []
    cure = _set("kern.tty.ptmx_max", MOST_MAC_PTYS) if sys.platform == "darwin" else _double("kernel/pty/max")
    try:
        for end in os.openpty():
            os.close(end)
    except OSError as error:
        return [failed("limits.ptys", f"No terminal can be opened: {error.strerror or error}.", *cure)]
    most, used = _sysctl("kernel/pty/max"), _sysctl("kernel/pty/nr")
    if most is None or used is None:
        return [ok("limits.ptys", "A terminal can be opened.")]
    text = f"{used} of {most} terminals are open."
    return [warning("limits.ptys", text, *cure) if most - used < FEW_PTYS else ok("limits.ptys", text)]


def inotify() -> list[Check]:
    """Without it Callboard still works, and notices changes late."""
    if sys.platform == "linux":
        import ctypes

        libc, delete_self = ctypes.CDLL(None, use_errno=True), 0x400
        instance = libc.inotify_init1(os.O_CLOEXEC)
        works = instance >= 0 and libc.inotify_add_watch(instance, b"/", delete_self) >= 0
        cause = ctypes.get_errno()
        if instance >= 0:
            os.close(instance)
        if works:
            instances, watches = (_sysctl(f"fs/inotify/max_user_{each}") for each in ("instances", "watches"))
            return [ok("limits.inotify", f"Files can be watched: up to {watches}, by {instances} watchers.")]
        setting = "max_user_watches" if cause == errno.ENOSPC else "max_user_instances"
        text = "No more files can be watched, so changes to settings, branches and history are noticed late."
        return [warning("limits.inotify", text, *_double(f"fs/inotify/{setting}"))]
    return []


def disk(home: Home) -> Check:
    folder = nearest(home.state)
    free = shutil.disk_usage(folder).free
    amount = f"{free / MIB / 1024:.1f} GiB" if free > 1024 * MIB else f"{free // MIB} MiB"
    text = f"{amount} free for {home.state}"
    cure = "Free some space there. Removing an ended session deletes its output."
    try:
        with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
            file.write(bytes(4096))
    except OSError as error:
        # A quota, or no inodes. Whether we may write there at all is the socket's check.
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            return failed("limits.disk", f"{text}, and nothing can be written: {error.strerror}.", cure)
    if free < NO_ROOM:
        return failed("limits.disk", f"{text}. Output that can't be saved is lost in a crash.", cure)
    return warning("limits.disk", text, cure) if free < LITTLE_ROOM else ok("limits.disk", text)


def _double(name: str) -> Cure:
    return _set(name.replace("/", "."), 2 * (_sysctl(name) or 4096))


def _set(setting: str, value: int) -> Cure:
    command = f"sudo sysctl -w {setting}={value}"
    return f"`{command}` raises the limit until the machine restarts.", offer("Raise It…", "shell", command)


def _sysctl(name: str) -> int | None:
    with contextlib.suppress(OSError, ValueError):
        return int(Path("/proc/sys", name).read_text())
    return None
