"""The sidecar's end of the tether: a command that ends, with its tree, when its standard input is closed."""

import json
import os
import sys
from asyncio.subprocess import Process
from pathlib import Path

from callboard.system import limits, programs, scripts, trees
from callboard.terminal import tether


async def start(
    argv: list[str],
    lock: Path,
    *,
    env: dict[str, str],
    limit: int,
    cwd: Path | str | None = None,
    stdin: str = os.devnull,
) -> Process:
    """`stdin` is the file that the command reads."""
    argv, env = scripts.runnable(argv, env)
    own = [sys.executable, *scripts.PYTHON_FLAGS, tether.__file__, str(lock), stdin]
    process = await programs.start(own, env=env, cwd=cwd, limit=limit, **limits.with_the_users_limit())
    assert process.stdin
    process.stdin.write(json.dumps(argv).encode() + b"\n")
    return process


def end_what_is_left(process: Process) -> None:
    """After its time to exit, in case something stopped the tether from doing its work."""
    if process.returncode is None or process.returncode < 0:
        trees.kill(process.pid)
