"""The sidecar's end of the keeper. If the keeper dies, its PTYs are parked with a new one."""

import asyncio
import contextlib
import logging
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

from callboard.errors import Refusal
from callboard.home import Home
from callboard.launcher import OWN_COMMAND
from callboard.system import daemons, scripts
from callboard.terminal import processes
from callboard.terminal.pty import Pty

if sys.platform == "win32":
    from callboard.terminal.windows.line import Line
else:
    from callboard.terminal.posix.line import Line

Message = dict[str, Any]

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
        # Which of its two kinds of pseudoconsole Windows gives the next program.
        self.console = "conpty"
        self._line: Line | None = None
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
            command, env = scripts.runnable(argv, env)
            order = {"argv": command, "env": env, "cwd": cwd, "cols": size[0], "rows": size[1], "note": note}
            self._send(self._ensure(), "spawn", id=session_id, console=self.console, **order)
            return await reply
        except OSError as error:
            raise Refusal("start_failed", f"Could not start {argv[0]}: {error.strerror or error}.") from None
        finally:
            del self._spawning[session_id]

    def release(self, session_id: str, *, keep_open: bool = False) -> None:
        """Acknowledge an exit. Call it only once that is stored."""
        if held := self.held.pop(session_id, None):
            if not keep_open:
                held.pty.close()
            if self._line:
                self._send(self._line, "release", id=session_id)

    def flush(self) -> None:
        """Before leaving: a keeper that still holds something would start another sidecar."""
        self._sender.shutdown()

    def _send(self, line: Line, op: str, **fields: Any) -> None:
        # From a thread: the keeper blocks when it writes, so we must never stop reading.
        self._sender.submit(line.send, op, **fields)

    def _ensure(self) -> Line:
        """This blocks, on purpose: until a keeper holds the PTYs, nothing matters more."""
        give_up_at = time.monotonic() + START_PATIENCE
        while self._line is None:
            paths = (self._home.keeper_socket, self._home.state / "keeper.lock", self._home.launcher)
            # If an update has deleted this install, the current one provides the keeper.
            for command in (OWN_COMMAND, [str(self._home.launcher)]):
                with contextlib.suppress(OSError):
                    argv = scripts.unwrapped([*command, "keeper", *map(str, paths), daemons.DETACH])
                    subprocess.run(argv, start_new_session=True, cwd=daemons.NOWHERE)
                    return self._connect()
            if time.monotonic() > give_up_at:
                raise OSError(f"the keeper does not start; see {self._home.fault_log}")
        return self._line

    def _connect(self) -> Line:
        line = Line(self._home)
        messages: list[Message] = []
        try:
            line.send("adopt")
            while not any(message["op"] == "listed" for message in messages):
                messages += line.receive()
            for held in self.held.values():
                line.park(held.pty, {"id": held.id, "pid": held.pid, "note": held.note})
        except OSError:
            line.close()
            raise
        self._line = line
        line.follow(messages, partial(self._take, line), self._replace_keeper)
        return line

    def _take(self, line: Line, message: Message) -> None:
        session_id = message.get("id", "")
        match message["op"]:
            case "hello":
                self.pid = message["pid"]
            case "held":
                self.held[session_id] = Held(
                    id=session_id,
                    pid=message["pid"],
                    pty=line.pty_of(message),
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

    def _replace_keeper(self) -> None:
        log.warning("The keeper is gone. %d terminals go to a new one.", len(self.held))
        self._line = self.pid = None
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
