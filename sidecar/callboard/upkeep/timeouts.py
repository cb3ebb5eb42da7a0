"""Waiting for what may never come back: a program, or a call that blocks."""

import contextlib
import os
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import IO, TypeVar

from callboard.errors import in_seconds
from callboard.system import daemons, trees

MOST_OUTPUT = 1 << 20
# In seconds. A daemon that the program left behind may hold its pipes open for good.
LAST_OUTPUT = 2

Result = TypeVar("Result")


def aside(work: Callable[[], Result]) -> Future[Result]:
    """In a thread that, unlike an executor's, does not keep the process from exiting."""
    future = Future[Result]()

    def settle() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=settle, daemon=True).start()
    return future


@dataclass(frozen=True)
class Outcome:
    output: str
    # Empty if it succeeded, and otherwise what follows its name in a sentence.
    failure: str


def run(
    argv: Sequence[str], timeout: float, env: Mapping[str, str] | None = None, stdin: bytes = b""
) -> Outcome:
    """It never raises, whatever the program does. One that takes too long is ended, with all it started."""
    pipe = subprocess.PIPE
    try:
        process = daemons.start(
            list(argv),
            env or os.environ,
            bufsize=0,
            cwd=daemons.NOWHERE,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
        )
    except (OSError, ValueError) as error:
        return Outcome("", f"can't be run ({getattr(error, 'strerror', None) or error})")
    said, complained = bytearray(), bytearray()
    aside(lambda: _write(process.stdin, stdin))
    readers = [aside(lambda: _read(process.stdout, said)), aside(lambda: _read(process.stderr, complained))]
    try:
        code = process.wait(timeout)
    except subprocess.TimeoutExpired:
        return Outcome("", f"gave no answer in {in_seconds(timeout)}")
    finally:
        if process.returncode is None:
            trees.kill(process.pid)
    for reader in readers:
        with contextlib.suppress(TimeoutError):
            reader.result(LAST_OUTPUT)
    output, complaint = (each.decode(errors="replace").strip() for each in (said, complained))
    if code == 0:
        return Outcome(output or complaint, "")
    ending = f"died of signal {-code}" if code < 0 else f"failed with exit code {code}"
    cause = _cause_in(complaint or output)
    return Outcome(output, f"{ending} ({cause})" if cause else ending)


def _cause_in(complaint: str) -> str:
    """The last line that names an error, since a stack or a version may follow it, or else the last."""
    lines = [line.strip() for line in complaint.splitlines() if line.strip()]
    return ([line for line in lines if "Error" in line.split()[0]] or lines or [""])[-1][:300]


def _write(stream: IO[bytes] | None, content: bytes) -> None:
    assert stream
    with stream:
        while content:
            content = content[stream.write(content) :]


def _read(stream: IO[bytes] | None, kept: bytearray) -> None:
    assert stream
    with stream:
        while chunk := stream.read(1 << 16):
            kept += chunk[: MOST_OUTPUT - len(kept)]
