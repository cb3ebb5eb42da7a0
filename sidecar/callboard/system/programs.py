"""Running another program to its end, with no terminal to prompt on.

This blocks, and loads no library, so that a broken install can use it too. The event loop uses `children`.
"""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from subprocess import DEVNULL, PIPE
from typing import Any, NamedTuple

from callboard.system import scripts


class Outcome(NamedTuple):
    code: int
    output: bytes
    errors: bytes

    @property
    def last_error(self) -> str:
        return (self.errors.decode(errors="replace").strip() or f"exit code {self.code}").splitlines()[-1]


def run(
    argv: Sequence[str],
    *,
    timeout: float | None,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    **options: Any,
) -> Outcome:
    """Raises OSError if it can't start, and TimeoutError once it has been killed with all that it started.

    The options are those of `Popen`. A stream that they send elsewhere is empty in the outcome.
    """
    argv, env = scripts.runnable(list(argv), os.environ if env is None else env)
    options = {"stdin": PIPE if stdin else DEVNULL, "stdout": PIPE, "stderr": PIPE} | options
    with subprocess.Popen(argv, env=env, start_new_session=True, **options) as process:
        try:
            output, errors = process.communicate(stdin, timeout)
        except subprocess.TimeoutExpired:
            raise TimeoutError from None
        finally:
            if process.returncode is None:
                kill_tree(process.pid)
    return Outcome(process.returncode, output or b"", errors or b"")


def kill_tree(pid: int) -> None:
    """Kills a program that was started as the leader of a session, and all that it started."""
    if sys.platform == "win32":
        with contextlib.suppress(ImportError):
            import psutil

            with contextlib.suppress(psutil.Error):
                root = psutil.Process(pid)
                for process in (root, *root.children(recursive=True)):
                    with contextlib.suppress(psutil.Error):
                        process.kill()
    else:
        with contextlib.suppress(OSError):
            os.killpg(pid, signal.SIGKILL)
