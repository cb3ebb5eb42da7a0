"""The sidecar's connection to the keeper, which relays each console."""

import asyncio
import contextlib
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

# ruff: noqa: E402
assert sys.platform == "win32"

from callboard.system import sockets
from callboard.system.files import write_whole
from callboard.system.home import Home
from callboard.terminal.journal import Journal
from callboard.terminal.pty import Pty
from callboard.terminal.windows.foreground import job_of
from callboard.terminal.windows.keeper_wire import Channel, Message
from callboard.terminal.windows.relayed import Relayed


class Line(Channel):
    def __init__(self, home: Home) -> None:
        """Raises OSError if no keeper listens."""
        super().__init__(sockets.connect(home.keeper_socket))
        self._home, self._pipe_name = home, home.keeper_socket.read_bytes()
        self._ptys: dict[str, Relayed] = {}
        self._sender = ThreadPoolExecutor(1)
        self._is_adopting = True

    def follow(
        self, first: list[Message], take: Callable[[Message], None], on_lost: Callable[[], None]
    ) -> None:
        loop = asyncio.get_running_loop()
        for message in first:
            self._hear(message, take)
        self._is_adopting = False

        def read() -> None:
            with contextlib.suppress(OSError):
                while True:
                    for message in self.receive():
                        loop.call_soon_threadsafe(self._hear, message, take)
            loop.call_soon_threadsafe(on_lost)

        threading.Thread(target=read, daemon=True).start()

    def _hear(self, message: Message, take: Callable[[Message], None]) -> None:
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

    def pty_of(self, held: Message) -> Pty:
        session_id, offset = held["id"], held["offset"]
        # The last sidecar may have died before it could say how much it had taken.
        journal = Journal(self._home.journals / session_id, 0, 0, lambda _: None)
        known = max(0, journal.end - offset) if self._is_adopting else 0
        tell = partial(self._tell, session_id)
        self._ptys = {name: pty for name, pty in self._ptys.items() if pty.is_open}
        pty = self._ptys[session_id] = Relayed(tell, offset, known, job_of(session_id, held["pid"]))
        return pty

    def park(self, pty: Pty, held: Message) -> None:
        """A console ends with its keeper."""

    def restore_address(self) -> None:
        write_whole(self._home.keeper_socket, self._pipe_name)

    def _tell(self, session_id: str, op: str, **fields: Any) -> None:
        self._sender.submit(self.send, op, id=session_id, **fields)
