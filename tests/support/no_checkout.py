"""Runs a command as on a machine that has no checkout: in a mount namespace where it is an empty folder.

Only `.tools` stays, for the editor, the agents, a Python and the wheels. It holds none of Callboard's code.
The system's Pythons and uv are hidden too, so that a test decides which there are.
"""

import ctypes
import functools
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CLONE_NEWNS, CLONE_NEWUSER = 0x20000, 0x10000000
MS_BIND, MS_REC, MS_PRIVATE = 0x1000, 0x4000, 0x40000


@functools.cache
def prefix() -> list[str]:
    """What to put before the command."""
    from support.tools import unavailable

    words = [sys.executable, "-I", "-S", __file__]
    if fault := subprocess.run([*words, "true"], capture_output=True, text=True).stderr:
        unavailable(f"the checkout can't be hidden here: {fault.splitlines()[-1]}")
    return words


def what_it_sees(pid: int) -> list[str]:
    """The names in the checkout, for that process."""
    return [each.name for each in Path(f"/proc/{pid}/root{ROOT}").iterdir()]


def _hide() -> None:
    libc = ctypes.CDLL(None, use_errno=True)

    def mount(source: str, target: Path, kind: bytes | None, flags: int) -> None:
        if libc.mount(source.encode(), bytes(target), kind, flags, None):
            raise OSError(ctypes.get_errno(), f"can't mount on {target}")

    if libc.unshare(CLONE_NEWNS):
        uid, gid = os.geteuid(), os.getegid()
        if libc.unshare(CLONE_NEWUSER | CLONE_NEWNS):
            raise OSError(ctypes.get_errno(), "no mount namespace is allowed")
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{uid} {uid} 1")
        Path("/proc/self/gid_map").write_text(f"{gid} {gid} 1")
    mount("none", Path("/"), None, MS_REC | MS_PRIVATE)
    for folder in map(Path, ("/usr/bin", "/usr/local/bin")):
        for program in (*folder.glob("python3*"), folder / "uv"):
            if program.is_file():
                mount(os.devnull, program, None, MS_BIND)
    # A worktree may share the tools of another checkout, which is then hidden too.
    places = {ROOT / ".tools", (ROOT / ".tools").resolve()}
    tools = os.open(ROOT / ".tools", os.O_PATH)
    for place in places:
        if (place.parent / "sidecar").exists():
            mount("tmpfs", place.parent, b"tmpfs", 0)
            place.mkdir()
            mount(f"/proc/self/fd/{tools}", place, None, MS_BIND)


if __name__ == "__main__":
    _hide()
    os.execvp(sys.argv[1], sys.argv[1:])
