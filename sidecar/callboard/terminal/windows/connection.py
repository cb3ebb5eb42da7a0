"""The sidecar's connection to the keeper, which relays each console."""

import asyncio
import contextlib
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import psutil

# ruff: noqa: E402
assert sys.platform == "win32"

from callboard.system import sockets
from callboard.system.files import write_whole
from callboard.system.home import Home
from callboard.terminal.journal import Journal
from callboard.terminal.keeper_wire import Message, MessageStream
from callboard.terminal.pty import Pty
from callboard.terminal.windows import jobs
from callboard.terminal.windows.relayed_pty import RelayedPty

_SHELLS = {"pwsh", "powershell", "cmd", "bash", "nu"}
_CONSOLE_HOSTS = {"conhost", "openconsole"}


class KeeperConnection(MessageStream):
    def __init__(self, home: Home) -> None:
        """Raises OSError if no keeper listens."""
        super().__init__(sockets.connect(home.keeper_socket))
        self._home, self._pipe_name = home, home.keeper_socket.read_bytes()
        self._ptys: dict[str, RelayedPty] = {}
        self._sender = ThreadPoolExecutor(1)
        self._is_adopting = True

    def follow(
        self, first: list[Message], take: Callable[[Message], None], on_lost: Callable[[], None]
    ) -> None:
        loop = asyncio.get_running_loop()
        for message in first:
            self._dispatch(message, take)
        self._is_adopting = False

        def read() -> None:
            with contextlib.suppress(OSError):
                while True:
                    for message in self.receive():
                        loop.call_soon_threadsafe(self._dispatch, message, take)
            loop.call_soon_threadsafe(on_lost)

        threading.Thread(target=read, daemon=True).start()

    def _dispatch(self, message: Message, take: Callable[[Message], None]) -> None:
        pty = self._ptys.get(message.get("id", ""))
        match message["op"]:
            case "output" if pty:
                pty.on_output(message["text"].encode())
            case "written" if pty:
                pty.on_written(message["count"])
            case "exit" if pty:
                pty.when_all_is_read(lambda: take(message))
            case _:
                take(message)

    def pty_of(self, program: Message) -> Pty:
        session_id, offset = program["id"], program["offset"]
        # The last sidecar may have died before it could say how much it had taken.
        journal = Journal(self._home.journals / session_id, 0, 0, lambda _: None)
        known = max(0, journal.end - offset) if self._is_adopting else 0
        tell = partial(self._tell, session_id)
        self._ptys = {name: pty for name, pty in self._ptys.items() if pty.is_open}
        foreground = _foreground_finder(session_id, program["pid"])
        pty = self._ptys[session_id] = RelayedPty(tell, offset, known, foreground)
        return pty

    def park(self, pty: Pty, program: Message) -> None:
        """A console ends with its keeper."""

    def restore_address(self) -> None:
        write_whole(self._home.keeper_socket, self._pipe_name)

    def _tell(self, session_id: str, op: str, **fields: Any) -> None:
        self._sender.submit(self.send, op, id=session_id, **fields)


def _foreground_finder(session_id: str, pid: int) -> Callable[[], int | None]:
    """A console has no foreground job, so what a shell waits for is told from its children."""
    members: list[int] = []
    job: int | None = None

    def foreground() -> int | None:
        nonlocal members, job
        # Finding children takes a list of all the machine's processes.
        if (now := jobs.members(session_id)) != members:
            members, job = now, _innermost(pid)
        return job

    return foreground


def _innermost(pid: int) -> int:
    """Goes down through the shells, since one runs every batch file."""
    with contextlib.suppress(psutil.Error, OSError, ValueError, IndexError):
        process = psutil.Process(pid)
        while _name(process) in _SHELLS:
            children = [child for child in process.children() if _name(child) not in _CONSOLE_HOSTS]
            process = max(children, key=psutil.Process.create_time)
            pid = process.pid
    return pid


def _name(process: psutil.Process) -> str:
    return Path(process.cmdline()[0]).stem.lower()
