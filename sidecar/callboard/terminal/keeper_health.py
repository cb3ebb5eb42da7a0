"""Finding a keeper that is stopped, hangs or has lost its socket."""

import asyncio
import contextlib
import time

import psutil

from callboard.system import own_processes, serving
from callboard.system.home import Home

# In seconds. Starting a program may keep it busy for several.
HUNG_TIMEOUT = 15
RESTORE_TIMEOUT = 5


async def hangs(home: Home, pid: int) -> bool:
    """Every keeper greets whoever connects. One that is only stopped is resumed."""
    try:
        reader, writer = await serving.connect(home.keeper_socket)
    except OSError:
        return False
    with contextlib.closing(writer):
        # Seconds are counted one by one, so that the machine's sleep is only one.
        for _ in range(HUNG_TIMEOUT):
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(1):
                    with contextlib.suppress(OSError):
                        await reader.readline()
                    return False
            with contextlib.suppress(psutil.Error):
                psutil.Process(pid).resume()
    return True


def resume(home: Home) -> None:
    for keeper in own_processes.in_role(home, "keeper"):
        with contextlib.suppress(psutil.Error):
            keeper.resume()


def wait_for_socket(home: Home) -> None:
    """A keeper whose socket was deleted makes a new one. Its sessions must not be taken for ended."""
    give_up_at = time.monotonic() + RESTORE_TIMEOUT
    while not home.keeper_socket.exists() and own_processes.in_role(home, "keeper"):
        if time.monotonic() > give_up_at:
            return
        resume(home)
        time.sleep(0.1)


def kill(pid: int) -> None:
    with contextlib.suppress(psutil.Error):
        own_processes.end([psutil.Process(pid)], at_once=True)
