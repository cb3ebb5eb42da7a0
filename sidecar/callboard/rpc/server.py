"""The elected sidecar: it serves clients until it is told to leave, or nobody needs it."""

import asyncio
import logging
import os
import sys
import time
from collections.abc import Callable
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from callboard import __version__, launcher
from callboard.core.feed import FeedEvent
from callboard.core.listeners import guarded
from callboard.core.order import moment
from callboard.core.wire import Wire
from callboard.files import write_whole
from callboard.home import Home
from callboard.installs import versions
from callboard.parts import Parts
from callboard.rpc.collector import Collector
from callboard.rpc.connection import Connection
from callboard.rpc.protocol import notification
from callboard.sessions.board import Board, mark_interrupted
from callboard.sessions.tasks import in_background
from callboard.system import scripts, serving
from callboard.terminal.screen import Screen, Theme, default_engine
from callboard.verbs import _registry
from callboard.verbs._registry import Reason

log = logging.getLogger(__name__)

# In seconds.
HEARTBEAT = 30
# When the machine goes down, agents may get their signal just before we get ours.
GOING_DOWN = 5


@_registry.notification("sidecar/leaving")
class Leaving(Wire, kw_only=True):
    """The sidecar is about to exit."""

    reason: Annotated[Reason, Meta(description="After `shutdown`, don't start another until the user asks.")]


class Server:
    def __init__(self, home: Home, listener: serving.Listener) -> None:
        self._listener = listener
        self._board = Board(home)
        self._board.feed.listeners.append(self._broadcast)
        self._connections: set[Connection] = set()
        self._parts = Parts(self._board)
        self._needed_at = time.monotonic()

    async def run(self) -> None:
        collector = Collector()
        serving.on_request_to_end(self._on_signal)
        self._board.load()
        await self._listener.start(self._serve)
        in_background(self._board.rebuild_screens())
        in_background(self._board.settings.watch())
        in_background(asyncio.to_thread(versions.sweep, self._board.home))
        for part in self._parts:
            in_background(part.run())
        while True:
            patience = self._board.settings.config.sidecar.idle_minutes * 60
            await asyncio.sleep(min(HEARTBEAT, patience))
            self._board.feed.heartbeat(moment(time.time()))
            collector.collect_if_due(is_typing=self._board.terminal_settings.is_typing)
            in_use = self._connections or self._board.live() or self._board.launching
            if in_use or any(part.is_needed() for part in self._parts):
                self._needed_at = time.monotonic()
            elif time.monotonic() >= self._needed_at + patience:
                self._leave("idle")

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        connection = Connection(self._board, self._parts, self._leave, reader, writer)
        self._connections.add(connection)
        try:
            await connection.serve()
        finally:
            self._connections.discard(connection)
            self._needed_at = time.monotonic()

    def _broadcast(self, event: FeedEvent) -> None:
        if watchers := [connection.feed for connection in self._connections if connection.feed]:
            message = notification("feed/event", event)
            for watcher in watchers:
                guarded(watcher.send, message)

    def _on_signal(self) -> None:
        for session in self._board.sessions.values():
            just_ended = session.tracker.exited and session.tracker.since > time.time() - GOING_DOWN
            if just_ended and not session.record.stopped:
                mark_interrupted(session)
                session.publish()
        self._leave("restart")

    def _leave(self, reason: Reason) -> None:
        """Save, and then go as a crash would: unwinding would withdraw the asks that hooks are holding."""
        log.info("Leaving: %s.", reason)
        try:
            for connection in self._connections:
                connection.notify("sidecar/leaving", Leaving(reason=reason))
            self._listener.close()
            for part in self._parts:
                guarded(part.leave)
            self._board.save_all()
        finally:
            os._exit(0)


def serve(home: Home, listener: serving.Listener, on_ready: Callable[[], None]) -> None:
    async def start() -> None:
        server = Server(home, listener)
        on_ready()
        await server.run()

    _start_log(home)
    log.info("Callboard %s is elected, as pid %d.", __version__, os.getpid())
    _install_scripts(home)
    asyncio.run(start())


def self_test() -> int:
    """By now every module has been imported. This tries the rest."""
    screen = Screen(20, 2, engine=default_engine(), theme=Theme())
    screen.feed(b"ready")
    return 0 if screen.lines()[0] == "ready" else 1


def _start_log(home: Home) -> None:
    handler = RotatingFileHandler(
        home.log, maxBytes=2 << 20, backupCount=3, delay=True, encoding="utf-8", errors="backslashreplace"
    )
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("callboard").setLevel(logging.INFO)
    # pygls would log every refusal as an exception, with its parameters, which can be an environment.
    logging.getLogger("pygls").setLevel(logging.CRITICAL)
    logging.raiseExceptions = False


def _install_scripts(home: Home) -> None:
    """Hooks run from the state folder and on the base interpreter, so that no update pulls either away."""
    try:
        if launcher.current_version(home) is None:
            launcher.offer_this_install(home)
        for source in Path(launcher.__file__).with_name("clients").glob("hook*.py"):
            write_whole(home.state / source.name, source.read_bytes())
        script = home.state / "hook.py"
        python = str(Path(getattr(sys, "_base_executable", sys.executable)).resolve())
        command = [python, *scripts.PYTHON_FLAGS, "-S", str(script), str(home.socket)]
        launcher.write_script(home.hook, command, "Harnesses run this as their hook.")
    except OSError as error:
        log.warning("The hook could not be installed: %s", error)
