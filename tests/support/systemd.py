"""A real `systemd --user` of a test's own: its own control group, namespaces, folders and units."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psutil
import pytest

from support.board import TIMEOUT, eventually, kill

PROGRAM = Path("/usr/lib/systemd/systemd")
UNITS = {
    "default.target": "[Unit]\n",
    "basic.target": "[Unit]\n",
    "exit.target": "[Unit]\nSuccessAction=exit-force\n",
}
# In its new group first, which the namespace then makes the root of all that it can see.
JOIN = 'echo $$ > "$0/cgroup.procs" && exec unshare --cgroup --mount sh -ec "$@"'
BOOT = """
mount -t tmpfs none /sys/fs/cgroup; mount -t cgroup2 none /sys/fs/cgroup
mount -t tmpfs none /run; mkdir -p /run/systemd/system
exec "$0" --user
"""


class Manager:
    def __init__(self, home):
        mounts = [each.mountpoint for each in psutil.disk_partitions(all=True) if each.fstype == "cgroup2"]
        own = Path("/proc/self/cgroup").read_text().rpartition("0::")[2].strip()
        if not (PROGRAM.exists() and mounts and os.access(mounts[0] + own, os.W_OK) and _may_mount()):
            pytest.skip("NOT TESTED: a systemd of the test's own takes systemd, root and control groups")
        self.group = Path(tempfile.mkdtemp(prefix="callboard-test-", dir=mounts[0] + own))
        self._folder = Path(tempfile.mkdtemp(prefix="systemd-"))
        for name, text in UNITS.items():
            (self._folder / name).write_text(text)
        self.env = {"HOME": str(home), "PATH": "/usr/bin:/bin", "XDG_RUNTIME_DIR": str(self._folder)}
        self._process = None

    def log_in(self):
        # None of this machine's units or generators.
        only_ours = {
            "SYSTEMD_UNIT_PATH": f"{self.env['HOME']}/.config/systemd/user:{self._folder}",
            "SYSTEMD_GENERATOR_PATH": str(self._folder / "none"),
            "SYSTEMD_ENVIRONMENT_GENERATOR_PATH": str(self._folder / "none"),
            "SYSTEMD_LOG_TARGET": "console",
        }
        argv = ["sh", "-c", JOIN, self.group, BOOT, PROGRAM]
        self._process = subprocess.Popen(argv, env=self.env | only_ours, stdin=subprocess.DEVNULL)

        def is_up():
            assert self._process.poll() is None, "systemd did not start."
            return self.control("is-active", "default.target") == "active"

        eventually(is_up, "systemd")

    def log_out(self):
        while pids := [
            int(pid) for file in self.group.rglob("cgroup.procs") for pid in file.read_text().split()
        ]:
            kill(*pids)
        if self._process:
            self._process.wait()
        shutil.rmtree(self._folder / "systemd", ignore_errors=True)
        for folder, _, _ in list(os.walk(self.group, topdown=False))[:-1]:
            _remove_group(Path(folder))

    def control(self, *words):
        argv = ["systemctl", "--user", *words]
        return subprocess.run(
            argv, env=self.env, capture_output=True, text=True, timeout=TIMEOUT
        ).stdout.strip()

    def close(self):
        self.log_out()
        _remove_group(self.group)
        shutil.rmtree(self._folder)


def _may_mount():
    """Root in a container may not."""
    trial = "unshare --cgroup --mount sh -ec 'mount -t tmpfs none /run; mount -t cgroup2 none /run'"
    return os.geteuid() == 0 and subprocess.run(["sh", "-c", trial], capture_output=True).returncode == 0


def _remove_group(folder):
    """The kernel keeps it busy for a moment after its last process."""

    def is_gone():
        with contextlib.suppress(OSError):
            folder.rmdir()
        return not folder.exists()

    eventually(is_gone, f"the end of {folder}")
