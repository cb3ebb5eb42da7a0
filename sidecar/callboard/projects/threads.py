"""Running work that calls git off the event loop, so that a git that hangs holds up nothing else."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import ParamSpec, TypeVar
from weakref import WeakValueDictionary

from callboard.projects.git_program import PROGRAM

P = ParamSpec("P")
T = TypeVar("T")

AT_ONCE = 3
# In seconds. Work that takes longer no longer counts towards AT_ONCE.
SLOT_TIMEOUT = 2

# A thread is made only when none is free. They are not asyncio's few, which the rest of the sidecar needs.
_threads = ThreadPoolExecutor(4096, "git")
_slots: WeakValueDictionary[Path, asyncio.Semaphore] = WeakValueDictionary()


async def off_loop(work: Callable[P, T], *args: P.args, **options: P.kwargs) -> T:
    await PROGRAM.ask_login_shell()
    return await asyncio.wrap_future(_threads.submit(work, *args, **options))


async def few_at_once(common_dir: Path, work: Callable[P, T], *args: P.args, **options: P.kwargs) -> T:
    """A hundred worktrees of a repository that finish together must not take the whole machine."""
    await PROGRAM.ask_login_shell()
    async with _slots.setdefault(common_dir, asyncio.Semaphore(AT_ONCE)):
        running = asyncio.wrap_future(_threads.submit(work, *args, **options))
        # Its caller may leave, and asyncio would log an error that nobody has read.
        running.add_done_callback(lambda done: done.cancelled() or done.exception())
        await asyncio.wait([running], timeout=SLOT_TIMEOUT)
    return await running
