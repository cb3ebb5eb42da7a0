"""What the service runs: not the sidecar, but a client that stays connected to whichever is elected.

So one that a window started will do, none leaves for being idle, and stopping the service ends only this.
"""

import contextlib
import os
import sys
import time
from pathlib import Path

from callboard import __version__
from callboard.errors import Refusal
from callboard.install import launcher
from callboard.rpc.connection import Lost, join, start_candidate
from callboard.system import files
from callboard.system.back_off import BackOff
from callboard.system.home import Home
from callboard.upkeep.autostart import service_of
from callboard.upkeep.autostart.service import HOLD

# In seconds.
FIRST_PAUSE, LONGEST_PAUSE = 0.25, 300
HEALTHY_LIFE = 60
# The version that this process expected to become, when it ran the launcher in its own place.
UPGRADED_TO = "CALLBOARD_UPGRADED_TO"


def shutdown_mark(home: Home) -> Path:
    """It tells of a shutdown to a service that was between two sidecars, and so did not hear of it."""
    return home.state / "shut-down"


def hold(home: Home) -> int:
    """Runs until `shutdown` or `uninstall`. Neither is a failure, so no service manager undoes it."""
    home.create()
    upgraded_to = os.environ.pop(UPGRADED_TO, None)
    # Should the launcher name a newer version than it starts, one try is enough.
    version = upgraded_to or __version__
    with (home.state / "autostart.lock").open("ab") as lock:
        if not files.try_lock(lock):
            return 0
        if not upgraded_to:
            shutdown_mark(home).unlink(missing_ok=True)
        back_off = BackOff(FIRST_PAUSE, LONGEST_PAUSE, steady=HEALTHY_LIFE)
        while True:
            back_off.begin()
            try:
                reason = _stay_with_a_sidecar(home, version)
            except Refusal as refusal:
                print(refusal, file=sys.stderr, flush=True)
                reason = refusal.code
            if reason in ("shutdown", "uninstalled"):
                return 0
            _follow_an_upgrade(home, version)
            time.sleep(back_off.pause(at_fault=reason != "restart"))


def _stay_with_a_sidecar(home: Home, version: str) -> str:
    """Returns why that sidecar left."""
    connection = join(home, "autostart")
    if connection is None and not shutdown_mark(home).exists():
        start_candidate(home)
        connection = join(home, "autostart")
    if shutdown_mark(home).exists():
        return "shutdown"
    if connection is None:
        return "crash"
    # One may have come while we were between two sidecars.
    _follow_an_upgrade(home, version)
    service_of(home).adopt()
    with contextlib.closing(connection), contextlib.suppress(Lost):
        while (message := connection.notification())["method"] != "sidecar/leaving":
            pass
        connection.wait_until_closed()
        return str(message["params"]["reason"])
    return "crash"


def _follow_an_upgrade(home: Home, version: str) -> None:
    """Becomes the newest version, so that the old files can go. Windows can't, and waits for a log-on."""
    newest = launcher.current_version(home) or "0"
    if sys.platform != "win32" and launcher.is_newer(newest, version):
        os.execve(home.launcher, [str(home.launcher), *HOLD], os.environ | {UPGRADED_TO: newest})
