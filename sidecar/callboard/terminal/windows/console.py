"""One program in a pseudoconsole. Every call of pywinpty may block, so each direction has a thread."""

import contextlib
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from queue import SimpleQueue

# ruff: noqa: E402
assert sys.platform == "win32"

import _winapi

from winpty import PTY, Backend, WinptyError

from callboard.terminal.keeper_wire import Message
from callboard.terminal.windows.jobs import Job

# In seconds. A console draws after its program has written, and may stay open after it has exited.
QUIET, LONGEST_DRAIN = 0.25, 3
# ConPTY asks for keys in a form of its own. It takes the usual one too, and we tell keys apart by that.
_OWN_KEYS = "\x1b[?9001h"


class Console:
    def __init__(self, order: Message) -> None:
        """Raises OSError."""
        self._job = Job(order["id"])
        try:
            self._pty = _spawn(order)
            self.pid: int = self._pty.pid
            # Our own handle, since pywinpty closes its when it sees fit.
            self._process = _winapi.OpenProcess(_winapi.PROCESS_ALL_ACCESS, False, self.pid)
        except BaseException:
            self._job.release()
            raise
        self._job.add(self._process)
        self._input: SimpleQueue[str | tuple[int, int] | None] = SimpleQueue()
        self._printed_at = 0.0
        self._is_closed = False

    def start(
        self,
        on_output: Callable[[str], None],
        on_written: Callable[[int], None],
        on_exit: Callable[[int], None],
    ) -> None:
        """Each is called in another thread. The last thread to end closes the console."""
        pty = self._pty
        del self._pty
        reader = in_thread(lambda: self._read(pty, on_output))
        in_thread(lambda: self._write(pty, on_written))
        in_thread(lambda: on_exit(self._wait_for_exit(reader)))

    def write(self, text: str) -> None:
        self._input.put(text)

    def resize(self, cols: int, rows: int) -> None:
        self._input.put((cols, rows))

    def close(self) -> None:
        self._is_closed = True
        self._job.release()
        self._input.put(None)

    def _read(self, pty: PTY, on_output: Callable[[str], None]) -> None:
        with contextlib.suppress(WinptyError):
            while not self._is_closed:
                if text := pty.read(blocking=True):
                    self._printed_at = time.monotonic()
                    on_output(text.replace(_OWN_KEYS, ""))
                elif pty.iseof():
                    return

    def _write(self, pty: PTY, on_written: Callable[[int], None]) -> None:
        while (given := self._input.get()) is not None:
            with contextlib.suppress(WinptyError):
                if isinstance(given, str):
                    pty.write(given)
                else:
                    pty.set_size(*given)
            if isinstance(given, str):
                on_written(len(given))
        with contextlib.suppress(WinptyError):
            pty.cancel_io()

    def _wait_for_exit(self, reader: threading.Thread) -> int:
        _winapi.WaitForSingleObject(self._process, _winapi.INFINITE)
        exited_at = time.monotonic()
        while reader.is_alive() and (now := time.monotonic()) < exited_at + LONGEST_DRAIN:
            if (pause := max(exited_at, self._printed_at) + QUIET - now) <= 0:
                break
            reader.join(pause)
        code = _winapi.GetExitCodeProcess(self._process)
        _winapi.CloseHandle(self._process)
        return code


def _spawn(order: Message) -> PTY:
    program, *args = order["argv"]
    env = "".join(f"{name}={value}\0" for name, value in sorted(order["env"].items()))
    is_winpty = order.get("console") == "winpty"
    try:
        pty = PTY(order["cols"], order["rows"], backend=Backend.WinPTY if is_winpty else Backend.ConPTY)
    except WinptyError as error:
        cure = "" if is_winpty else '. Try `windows_console = "winpty"` under [sessions] in config.toml'
        raise OSError(
            f"Windows gives it no console ({str(error).strip() or 'no reason is given'}){cure}"
        ) from None
    try:
        # From 3.1.2 on, pywinpty quotes a path that has a space, for both consoles.
        pty.spawn(program, cmdline=subprocess.list2cmdline(args) or None, cwd=order["cwd"], env=env)
    except WinptyError as error:
        raise OSError(str(error).strip()) from None
    return pty


def in_thread(work: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread
