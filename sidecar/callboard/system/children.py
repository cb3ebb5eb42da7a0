"""The event loop's child processes. None has a terminal to prompt on. A failed start raises OSError."""

import asyncio
import json
import os
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from callboard.system import limits, scripts
from callboard.system.programs import Outcome, kill_tree


async def start(argv: Sequence[str], *, env: Mapping[str, str], **options: Any) -> Process:
    """Its three streams are pipes, unless the options say otherwise."""
    argv, env = scripts.runnable(list(argv), env)
    options = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE} | options
    return await asyncio.create_subprocess_exec(*argv, env=env, start_new_session=True, **options)


def kill(process: Process) -> None:
    """Kills it with all that it started, unless it has exited."""
    if process.returncode is None:
        kill_tree(process.pid)


async def run(argv: Sequence[str], *, timeout: float, stdin: bytes = b"", **options: Any) -> Outcome:
    """Does what `programs.run` does. The program is also killed if the caller is cancelled."""
    process = await start(argv, stdin=PIPE if stdin else DEVNULL, **options)
    try:
        async with asyncio.timeout(timeout):
            output, errors = await process.communicate(stdin or None)
            return Outcome(await process.wait(), output or b"", errors or b"")
    finally:
        kill(process)


async def start_supervised(
    argv: list[str], lock: Path, *, env: dict[str, str], stdin: str = os.devnull, **options: Any
) -> Process:
    """Returns a `supervisor` of the command, which reads the file `stdin`. Close its input to end both."""
    argv, env = scripts.runnable(argv, env)
    supervisor = [*scripts.OWN_COMMAND, "supervisor", str(lock), stdin]
    process = await start(supervisor, env=env, **options, **limits.with_the_users_limit())
    assert process.stdin
    process.stdin.write(json.dumps(argv).encode() + b"\n")
    return process


def kill_supervised(process: Process) -> None:
    """For a supervisor that has had its time to exit. If a signal killed it, its command may still run."""
    if process.returncode is None or process.returncode < 0:
        kill_tree(process.pid)
