"""The watchdog: a child of the sidecar that kills it when it hangs. The keeper or a client starts the next.

It is a process of its own so that it works with a keeper of any age, and with none. Its arguments are the
sidecar's pid, the fault log and the sidecar's lock file, by which others tell whose it is.
"""

import contextlib
import signal
import sys
import threading
import time
from pathlib import Path
from queue import Empty, SimpleQueue

import psutil

from callboard.system import trees
from callboard.system.watchdog_client import HUNG_TIMEOUT, REPORT, START_TIMEOUT

# In seconds. Time is counted in ticks, so the machine's sleep or a freeze of both processes is one tick.
TICK = 1.5
# What a tick counts for while the sidecar waits for a processor or a disk.
STARVED_TICK = TICK / 10
STACK_TIMEOUT = 0.2


class Watchdog:
    def __init__(self, sidecar: psutil.Process, fault_log: Path) -> None:
        self._sidecar, self._fault_log = sidecar, fault_log
        self._reports: SimpleQueue[bytes] = SimpleQueue()
        self._timeout, self._keeper_pid = float(START_TIMEOUT), 0
        self._processor_time = 0.0

    def run(self) -> None:
        threading.Thread(target=self._read, daemon=True).start()
        silent_for = stopped_for = 0.0
        while True:
            try:
                report = self._reports.get(timeout=TICK)
            except Empty:
                spent = self._time_spent()
                silent_for += spent if silent_for else TICK
                stopped_for = stopped_for + TICK if self._sidecar.status() == psutil.STATUS_STOPPED else 0
                is_hung = silent_for > self._timeout or stopped_for > HUNG_TIMEOUT
                if is_hung and self._end(is_stopped=stopped_for > 0):
                    return
            else:
                if not report:
                    return
                self._timeout, self._keeper_pid = REPORT.unpack(report)
                silent_for = stopped_for = 0

    def _read(self) -> None:
        with open(0, "rb") as reports:
            while report := reports.read(REPORT.size):
                self._reports.put(report)
        self._reports.put(b"")

    def _time_spent(self) -> float:
        """How much of the last tick the sidecar had for itself. On a loaded machine that is little."""
        before, self._processor_time = self._processor_time, sum(self._sidecar.cpu_times()[:2])
        used = self._processor_time - before
        if sys.platform == "linux":
            wants_to_run = self._sidecar.status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
        else:
            # The others call a process that waits a running one.
            wants_to_run = used > TICK / 50
        return min(max(used, STARVED_TICK), TICK) if wants_to_run else TICK

    def _end(self, *, is_stopped: bool) -> bool:
        if self._keeper_pid and not trees.resume(self._keeper_pid):
            # Only the sidecar holds the terminals now, and the sessions would end with it.
            self._sidecar.resume()
            return False
        cause = "is stopped" if is_stopped else "hangs"
        with contextlib.suppress(OSError), self._fault_log.open("a") as log:
            print(time.strftime("%F %T"), f"Sidecar {self._sidecar.pid} {cause}, so it is killed.", file=log)
        if sys.platform != "win32" and not is_stopped:
            # It writes the stack of each thread to the fault log.
            self._sidecar.send_signal(signal.SIGUSR1)
            time.sleep(STACK_TIMEOUT)
        self._sidecar.kill()
        return True


def main() -> int:
    with contextlib.suppress(psutil.NoSuchProcess):
        Watchdog(psutil.Process(int(sys.argv[2])), Path(sys.argv[3])).run()
    return 0
