"""Running another program, with no terminal to prompt on. One that is given up on ends with all it started.

Each of these raises OSError if it can't be started, and `run` raises TimeoutError after `timeout` seconds.
"""

import asyncio
import subprocess
from asyncio.subprocess import Process
from collections.abc import Mapping, Sequence
from pathlib import Path
from subprocess import PIPE
from typing import Any, NamedTuple

from callboard.system import scripts, trees

Environment = Mapping[str, str]
Folder = str | Path | None


class Outcome(NamedTuple):
    code: int
    output: bytes
    complaint: bytes


async def start(argv: Sequence[str], *, env: Environment, cwd: Folder = None, **more: Any) -> Process:
    """Its three streams are pipes, unless `more` says otherwise."""
    argv, env = scripts.runnable(list(argv), env)
    options: dict[str, Any] = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE} | more
    return await asyncio.create_subprocess_exec(*argv, env=env, cwd=cwd, start_new_session=True, **options)


async def run(
    argv: Sequence[str], *, env: Environment, cwd: Folder = None, stdin: bytes = b"", timeout: float
) -> Outcome:
    process = await start(argv, env=env, cwd=cwd)
    try:
        async with asyncio.timeout(timeout):
            if not stdin and process.stdin:
                # Python 3.11 would leave it open.
                process.stdin.close()
            output, complaint = await process.communicate(stdin or None)
            return Outcome(await process.wait(), output, complaint)
    finally:
        if process.returncode is None:
            trees.kill(process.pid)


def run_blocking(
    argv: Sequence[str], *, env: Environment, cwd: Folder = None, stdin: bytes = b"", timeout: float
) -> Outcome:
    argv, env = scripts.runnable(list(argv), env)
    with subprocess.Popen(
        argv, env=env, cwd=cwd, stdin=PIPE, stdout=PIPE, stderr=PIPE, start_new_session=True
    ) as process:
        try:
            output, complaint = process.communicate(stdin, timeout)
        except subprocess.TimeoutExpired:
            trees.kill(process.pid)
            raise TimeoutError from None
    return Outcome(process.returncode, output, complaint)
