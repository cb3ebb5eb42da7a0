"""The sidecar's end of the keeper. If the keeper dies, its PTYs are parked with a new one."""

import asyncio
import contextlib
import logging
import socket
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from callboard.errors import Refusal
from callboard.home import Home
from callboard.launcher import OWN_COMMAND
from callboard.terminal import processes
from callboard.terminal.keeper_wire import Channel, Message
from callboard.terminal.pty import Pty

log = logging.getLogger(__name__)

START_PATIENCE = 20


@dataclass(slots=True)
class Held:
    """A program and its PTY, with a note that stays in the keeper's memory for the next sidecar."""

    id: str
    pid: int
    pty: Pty
    note: dict[str, Any]
    exit_code: int | None
    # False once its first keeper has died: nobody will learn its exit code then.
    is_child: bool


class KeeperLink:
    def __init__(self, home: Home, on_exit: Callable[[str, int | None], None]) -> None:
        self.pid: int | None = None
        self.held: dict[str, Held] = {}
        self._home, self._on_exit = home, on_exit
        self._channel: Channel | None = None
        self._sender = ThreadPoolExecutor(1)
        self._spawning: dict[str, asyncio.Future[Held]] = {}

    def adopt(self) -> None:
        """Take over from a keeper that is already running, if there is one."""
        with contextlib.suppress(OSError):
            self._connect()
        self._watch_orphans()

    async def spawn(
        self,
        session_id: str,
        argv: list[str],
        env: dict[str, str],
        cwd: str,
        size: tuple[int, int],
        note: Any,
    ) -> Held:
        reply = self._spawning[session_id] = asyncio.Future[Held]()
        try:
            order = {"argv": argv, "env": env, "cwd": cwd, "cols": size[0], "rows": size[1], "note": note}
            self._send(self._ensure(), "spawn", id=session_id, **order)
            return await reply
        except OSError as error:
            raise Refusal("start_failed", f"Could not start {argv[0]}: {error}.") from None
        finally:
            del self._spawning[session_id]

    def release(self, session_id: str) -> None:
        """Acknowledge an exit. Call it only once that is stored."""
        if held := self.held.pop(session_id, None):
            held.pty.close()
            if self._channel:
                self._send(self._channel, "release", id=session_id)

    def flush(self) -> None:
        """Before leaving: a keeper that still holds something would start another sidecar."""
        self._sender.shutdown()

    def _send(self, channel: Channel, op: str, **fields: Any) -> None:
        # From a thread: the keeper blocks when it writes, so we must never stop reading.
        self._sender.submit(channel.send, op, None, **fields)

    def _ensure(self) -> Channel:
        """This blocks, on purpose: until a keeper holds the PTYs, nothing matters more."""
        give_up_at = time.monotonic() + START_PATIENCE
        while self._channel is None:
            paths = (self._home.keeper_socket, self._home.state / "keeper.lock", self._home.launcher)
            # If an update has deleted this install, the current one provides the keeper.
            for command in (OWN_COMMAND, [str(self._home.launcher)]):
                with contextlib.suppress(OSError):
                    subprocess.run([*command, "keeper", *map(str, paths)], start_new_session=True, cwd="/")
                    return self._connect()
            if time.monotonic() > give_up_at:
                raise OSError(f"the keeper does not start; see {self._home.fault_log}")
        return self._channel

    def _connect(self) -> Channel:
        channel = Channel(socket.socket(socket.AF_UNIX))
        messages: list[Message] = []
        try:
            channel.socket.connect(str(self._home.keeper_socket))
            channel.send("adopt")
            while not any(message["op"] == "listed" for message in messages):
                messages += channel.receive()
            for held in self.held.values():
                channel.send("park", held.pty.fd, id=held.id, pid=held.pid, note=held.note)
        except OSError:
            channel.socket.close()
            raise
        self._channel = channel
        asyncio.get_running_loop().add_reader(channel.socket, self._read, channel)
        for message in messages:
            self._take(message)
        return channel

    def _read(self, channel: Channel) -> None:
        try:
            messages = channel.receive()
        except OSError:
            self._replace_keeper(channel)
        else:
            for message in messages:
                self._take(message)

    def _take(self, message: Message) -> None:
        session_id = message.get("id", "")
        match message["op"]:
            case "hello":
                self.pid = message["pid"]
            case "held":
                self.held[session_id] = Held(
                    id=session_id,
                    pid=message["pid"],
                    pty=Pty(message["fd"]),
                    note=message["note"],
                    exit_code=message["exit"],
                    is_child=message["child"],
                )
                if reply := self._spawning.get(session_id):
                    reply.set_result(self.held[session_id])
            case "failed":
                self._spawning[session_id].set_exception(OSError(message["error"]))
            case "exit" if session_id in self.held:
                self.held[session_id].exit_code = message["code"]
                self._on_exit(session_id, message["code"])

    def _replace_keeper(self, channel: Channel) -> None:
        log.warning("The keeper is gone. %d terminals go to a new one.", len(self.held))
        asyncio.get_running_loop().remove_reader(channel.socket)
        channel.socket.close()
        self._channel = self.pid = None
        for reply in self._spawning.values():
            if not reply.done():
                reply.set_exception(OSError("the keeper died meanwhile; try again"))
        for held in self.held.values():
            if held.is_child:
                held.is_child = False
                self._watch(held)
        if self.held:
            try:
                self._ensure()
            except OSError as error:
                log.error("Sessions would not survive a crash now: %s", error)

    def _watch_orphans(self) -> None:
        for held in self.held.values():
            if not held.is_child:
                self._watch(held)

    def _watch(self, held: Held) -> None:
        processes.on_exit(held.pid, lambda: self._on_exit(held.id, None))
