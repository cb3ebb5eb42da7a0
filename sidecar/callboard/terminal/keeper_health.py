"""Finding a keeper that is stopped, hangs or has lost its socket."""

import asyncio
import contextlib

from callboard.system import own_processes, serving, trees
from callboard.system.back_off import wait_until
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
            trees.resume(pid)
    return True


def resume(home: Home) -> bool:
    """Resumes the keeper in case it is stopped. Returns whether there is one."""
    return any(trees.resume(keeper.pid) for keeper in own_processes.in_role(home, "keeper"))


def wait_for_socket(home: Home) -> None:
    """A keeper whose socket was deleted makes a new one. Its sessions must not be taken for ended."""
    wait_until(lambda: home.keeper_socket.exists() or not resume(home), RESTORE_TIMEOUT, longest_pause=0.1)
