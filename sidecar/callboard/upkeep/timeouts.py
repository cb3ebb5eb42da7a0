"""Waiting for what may never come back: a program, or a call that blocks."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, wait
from typing import NamedTuple, TypeVar

from callboard.errors import in_seconds
from callboard.system import daemons, programs

MOST_OUTPUT = 1 << 20
# In seconds. A daemon that the program left behind may hold its pipes open for good.
LAST_OUTPUT = 2

Result = TypeVar("Result")


def in_thread(work: Callable[[], Result]) -> Future[Result]:
    """Runs it in a thread that, unlike an executor's, does not keep the process from exiting."""
    future = Future[Result]()

    def settle() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=settle, daemon=True).start()
    return future


class Attempt(NamedTuple):
    output: str
    # Empty if it succeeded, and otherwise what follows its name in a sentence.
    failure: str


def attempt(
    argv: Sequence[str], timeout: float, env: Mapping[str, str] | None = None, stdin: bytes = b""
) -> Attempt:
    """Runs a program that may be broken in any way, and never raises."""
    streams = bytearray(), bytearray()
    try:
        with _pipe_into(streams[0]) as stdout, _pipe_into(streams[1]) as stderr:
            options = {"cwd": daemons.NEUTRAL_FOLDER, "stdout": stdout, "stderr": stderr}
            code = programs.run(argv, timeout=timeout, env=env, stdin=stdin, **options).code
    except TimeoutError:
        return Attempt("", f"gave no answer in {in_seconds(timeout)}")
    except (OSError, ValueError) as error:
        return Attempt("", f"can't be run ({getattr(error, 'strerror', None) or error})")
    output, errors = (each.decode(errors="replace").strip() for each in streams)
    if code == 0:
        return Attempt(output or errors, "")
    ending = f"died of signal {-code}" if code < 0 else f"failed with exit code {code}"
    cause = _cause_in(errors or output)
    return Attempt(output, f"{ending} ({cause})" if cause else ending)


def _cause_in(errors: str) -> str:
    """The last line that names an error, since a stack or a version may follow it, or else the last."""
    lines = [line.strip() for line in errors.splitlines() if line.strip()]
    return ([line for line in lines if "Error" in line.split()[0]] or lines or [""])[-1][:300]


@contextlib.contextmanager
def _pipe_into(buffer: bytearray) -> Iterator[int]:
    """Yields the end to write to. Only the start of an endless output is retained."""
    reading, writing = os.pipe()

    def read() -> None:
        while chunk := os.read(reading, 1 << 16):
            buffer.extend(chunk[: MOST_OUTPUT - len(buffer)])
        os.close(reading)

    reader = in_thread(read)
    try:
        yield writing
    finally:
        os.close(writing)
    wait([reader], LAST_OUTPUT)
