"""Keeping a sidecar running from log-in on. `keepalive` is what each platform's service runs."""

import sys
from typing import Any, TypedDict

from callboard.errors import Refusal
from callboard.install import launcher
from callboard.rpc.connection import ensure
from callboard.system.back_off import wait_until
from callboard.system.home import Home
from callboard.upkeep.autostart.service import TIMEOUT, Service


class State(TypedDict):
    enabled: bool
    running: bool
    path: str
    warnings: list[str]


def service_of(home: Home, timeout: float = TIMEOUT) -> Service:
    if sys.platform == "win32":
        from callboard.upkeep.autostart.logon import Logon as Native
    elif sys.platform == "darwin":
        from callboard.upkeep.autostart.launchd import Launchd as Native
    else:
        from callboard.upkeep.autostart.systemd import Systemd as Native
    return Native(home, timeout)


def state(home: Home, timeout: float = TIMEOUT) -> State:
    service = service_of(home, timeout)
    enabled, running = service.is_on(), bool(_service_processes(home))
    warnings = service.warnings() if enabled else []
    return State(enabled=enabled, running=running, path=str(service.file), warnings=warnings)


def turn_on(home: Home) -> None:
    service = service_of(home)
    launcher.offer_this_install(home)
    service.turn_on()
    if not wait_until(lambda: _service_processes(home), TIMEOUT, longest_pause=0.05):
        raise Refusal("timeout", f"{service.file} is in place, but has not started. See `callboard doctor`.")
    # If no sidecar can start, this says why.
    ensure(home).close()


def turn_off(home: Home) -> None:
    """The sidecar stays, and from now on leaves when it is idle."""
    from callboard.system import trees

    service_of(home).turn_off()
    trees.end_all(_service_processes(home))


def _service_processes(home: Home) -> list[Any]:
    # Late, since `doctor` imports this, and has to work without psutil.
    from callboard.system import own_processes

    return own_processes.in_role(home, "autostart")
