"""The sidecar's end of the watchdog. Its event loop reports every second, and long work between steps."""

import contextlib
import faulthandler
import os
import signal
import struct
import subprocess
import sys
import time
from pathlib import Path

from callboard.system import daemons

# In seconds: how long the sidecar may be silent, and how long while it starts, which may mean a migration.
HUNG_TIMEOUT, START_TIMEOUT = 5.5, 600
RESTART_PAUSE = 30
# The seconds within which the next report is due, and the pid of the keeper that holds the terminals, or 0.
REPORT = struct.Struct("=fq")


class WatchdogClient:
    """It does nothing until it is started."""

    def __init__(self) -> None:
        self._argv: list[str] = []
        self._process: subprocess.Popen[bytes] | None = None
        self._restart_at = 0.0
        self._keeper_pid = 0
        self._is_serving = False

    def start(self, command: list[str], fault_log: Path, lock: Path) -> None:
        if sys.platform != "win32":
            faulthandler.register(signal.SIGUSR1)
        self._argv = [*command, "watchdog", str(os.getpid()), str(fault_log), str(lock)]
        self._start_process()

    def note_serving(self) -> None:
        self._is_serving = True

    def note_keeper(self, pid: int) -> None:
        """While that one is dead the sidecar is spared, because it alone holds the terminals."""
        self._keeper_pid = pid
        self.report()

    def report(self, *, next_within: float = HUNG_TIMEOUT) -> None:
        if self._argv and time.monotonic() > self._restart_at and not self._is_running():
            self._start_process()
        if self._process and self._process.stdin:
            timeout = next_within if self._is_serving else START_TIMEOUT
            with contextlib.suppress(OSError):
                self._process.stdin.write(REPORT.pack(timeout, self._keeper_pid))

    def _is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def _start_process(self) -> None:
        self._restart_at = time.monotonic() + RESTART_PAUSE
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with contextlib.suppress(OSError):
            self._process = daemons.start(self._argv, os.environ, bufsize=0, **streams)
            if sys.platform != "win32" and self._process.stdin:
                # A watchdog that is itself stopped must not hold the sidecar up.
                os.set_blocking(self._process.stdin.fileno(), False)


watchdog = WatchdogClient()
