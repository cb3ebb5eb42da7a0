"""Processes that outlive their starter, its terminal and its window."""

import contextlib
import faulthandler
import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from callboard.system import scripts

DETACH = "--detach"
FAULT_LOG_BYTES = 1 << 20
_IS_THE_COPY, _READY = "--detached", b"\0"

if sys.platform == "win32":
    from ctypes.wintypes import HANDLE

    from callboard.system import win32

    # A folder that nobody wants to delete or unmount, and that nobody can put a program in.
    NEUTRAL_FOLDER = os.environ["SYSTEMROOT"]

    def start(argv: list[str], env: Mapping[str, str], **streams: Any) -> subprocess.Popen[bytes]:
        argv, env = scripts.runnable(argv, env)
        if argv[0] == sys.executable != (base := getattr(sys, "_base_executable", argv[0])):
            # A virtual environment's python.exe would stay as its parent, and hold the streams open.
            argv, env = [base, *argv[1:]], env | {"__PYVENV_LAUNCHER__": sys.executable}
        # It gets a console that is never shown. With none, each program that it ran would open a window.
        hidden = subprocess.CREATE_NO_WINDOW
        try:
            free = hidden | subprocess.CREATE_BREAKAWAY_FROM_JOB
            return subprocess.Popen(argv, env=env, creationflags=free, **streams)
        except PermissionError:
            # Our job lets nobody leave it.
            return subprocess.Popen(argv, env=env, creationflags=hidden, **streams)

    def detach() -> None:
        argv = [sys.executable, *(_IS_THE_COPY if word == DETACH else word for word in sys.orig_argv[1:])]
        # It gets none of our streams, which its console's host might keep open for as long as it lives.
        copy = start(
            argv, os.environ, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        assert copy.stdout
        while (said := os.read(copy.stdout.fileno(), 1 << 16)) and not said.endswith(_READY):
            sys.stderr.buffer.write(said)

    def lower_priority() -> None:
        win32.kernel.SetPriorityClass(HANDLE(-1), subprocess.BELOW_NORMAL_PRIORITY_CLASS)

else:
    NEUTRAL_FOLDER = "/"

    def start(argv: list[str], env: Mapping[str, str], **streams: Any) -> subprocess.Popen[bytes]:
        argv, env = scripts.runnable(argv, env)
        return subprocess.Popen(argv, env=env, start_new_session=True, **streams)

    def detach() -> None:
        """Starts a copy of this process, without `--detach`. It is nobody's child once we exit."""
        # The copy is a new program, because macOS's libraries are unsafe in a fork that goes on running.
        argv = [sys.executable, *(word for word in sys.orig_argv[1:] if word != DETACH)]
        # Not by posix_spawn, after which glibc leaves two signals ignored, for agents to inherit.
        subprocess.Popen(argv)

    def lower_priority() -> None:
        os.nice(5)


def launch(command: list[str], timeout: float, **options: Any) -> subprocess.CompletedProcess[bytes]:
    """Starts a sidecar or a keeper, and reads a stream of it, which ends when it is ready or has given up.

    Raises TimeoutError. Unlike `programs.run` it then kills nothing that detached, which may be migrating.
    """
    try:
        argv = scripts.unwrapped([*command, DETACH])
        return subprocess.run(argv, start_new_session=True, timeout=timeout, **options)
    except subprocess.TimeoutExpired:
        raise TimeoutError from None


def report_ready(fault_log: Path) -> None:
    """Whoever started us has been reading our output for an error. From now on errors go to the file."""
    if _IS_THE_COPY in sys.argv:
        with contextlib.suppress(OSError):
            os.write(1, _READY)
    log_faults_to(fault_log)


def log_faults_to(fault_log: Path) -> None:
    overgrown = fault_log.exists() and fault_log.stat().st_size > FAULT_LOG_BYTES
    try:
        faults = os.open(fault_log, os.O_CREAT | os.O_WRONLY | os.O_APPEND | overgrown * os.O_TRUNC, 0o600)
    except OSError:
        faults = os.open(os.devnull, os.O_WRONLY)
    os.dup2(faults, 1)
    os.dup2(faults, 2)
    os.close(faults)
    faulthandler.enable()
