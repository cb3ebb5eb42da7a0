"""What one sidecar tells another of itself."""

import os
import secrets
import time
from datetime import datetime
from pathlib import Path
from typing import Annotated

import psutil
from msgspec import Meta

from callboard.core.order import moment
from callboard.core.wire import Wire
from callboard.store.database import Store
from callboard.system.home import Home


class Vitals(Wire, kw_only=True):
    """A machine, as of now."""

    machine: Annotated[str, Meta(description="The same by whichever name the sidecar is reached.")]
    now: Annotated[datetime, Meta(tz=True)]
    home: str
    socket: str
    cores: Annotated[int, Meta(ge=1)]
    load: Annotated[float, Meta(description="The last minute's load average for each core.")]
    free_memory: Annotated[int, Meta(ge=0, le=2**62, description="In bytes.")]


def measure(store: Store, home: Home, host: str) -> Vitals:
    cores = os.cpu_count() or 1
    return Vitals(
        machine=machine(store, host),
        now=moment(time.time()),
        home=os.fsencode(Path.home()).decode(errors="replace"),
        socket=os.fsencode(home.socket).decode(errors="replace"),
        cores=cores,
        load=round(_load() / cores, 2),
        free_memory=psutil.virtual_memory().available,
    )


def _load() -> float:
    try:
        return psutil.getloadavg()[0]
    except RuntimeError:
        # Windows's performance counters can be switched off.
        return 0


def machine(store: Store, host: str) -> str:
    """This sidecar's identity. It has the host's name, since machines may be clones, or share a home."""
    if not (mark := store.preference("machine")):
        store.prefer("machine", mark := secrets.token_bytes(8))
    return f"{host}/{mark.hex()}"
