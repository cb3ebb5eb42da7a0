"""What agents-cli wants from the owner of a terminal: variables in it, and a listing in a shared file."""

import asyncio
import contextlib
import json
import logging
import time
from typing import Any

from callboard.core.order import moment
from callboard.sessions.session import LiveSession
from callboard.sessions.session_list import Published, SessionList
from callboard.sources.agents_cli.program import Program, cache_folder
from callboard.system.files import write_whole
from callboard.system.home import Home

log = logging.getLogger(__name__)

# In seconds. A listing that is not renewed for ten minutes is taken for that of a crashed window.
RENEW_EVERY = 240
GATHER = 0.2
TERMINAL_PREFIX = "callboard-"


class Registry:
    def __init__(self, sessions: SessionList, home: Home, program: Program) -> None:
        self._program = program
        self._window = f"{TERMINAL_PREFIX}{home.tag}"
        self._entries: dict[str, dict[str, object]] = {}
        self._changed = asyncio.Event()
        sessions.listen(Published, self._note)

    async def run(self) -> None:
        while True:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(RENEW_EVERY if self._entries else None):
                    await self._changed.wait()
            await asyncio.sleep(GATHER)
            self._changed.clear()
            await asyncio.to_thread(self._write, list(self._entries.values()))

    def flush(self) -> None:
        if self._changed.is_set():
            self._write(list(self._entries.values()))

    def add_variables(self, session: LiveSession, env: dict[str, str]) -> None:
        """All four are set, since the starter may have had those of its own terminal."""
        if self._program.may_be_installed:
            env["AGENT_TERMINAL_ID"] = TERMINAL_PREFIX + session.id
            env["AGENT_SESSION_ID"] = session.state.facts.conversation_id or ""
            env["AGENT_WORKSPACE_DIR"] = session.record.cwd
            env["AGENT_VERSION"] = ""

    def _note(self, event: Published) -> None:
        session = event.session
        if (entry := _entry(session)) != self._entries.get(session.id):
            if entry:
                self._entries[session.id] = entry
            else:
                del self._entries[session.id]
            self._changed.set()

    def _write(self, entries: list[dict[str, object]]) -> None:
        """Each owner replaces its own part of the file, and leaves the others alone."""
        if not self._program.may_be_installed:
            return
        path = cache_folder() / "terminals" / "live-terminals.json"
        try:
            windows: Any = None
            with contextlib.suppress(FileNotFoundError, ValueError):
                windows = json.loads(path.read_bytes())
            windows = windows if isinstance(windows, dict) else {}
            if windows.pop(self._window, None) or entries:
                if entries:
                    now = moment(time.time()).isoformat(timespec="milliseconds").replace("+00:00", "Z")
                    windows[self._window] = {"at": now, "entries": entries}
                path.parent.mkdir(parents=True, exist_ok=True)
                write_whole(path, json.dumps(windows, indent=2).encode())
        except OSError as error:
            log.warning("Our terminals could not be listed for agents-cli: %s", error)


def _entry(session: LiveSession) -> dict[str, object] | None:
    """agents-cli makes no row of a `shell`, unless it finds an agent running under it."""
    record = session.record
    if session.state.exited or record.lifetime.process is None:
        return None
    return {
        "terminalId": TERMINAL_PREFIX + session.id,
        "sessionId": session.state.facts.conversation_id or "",
        "pid": record.lifetime.process.pid,
        "kind": record.foreground.guest or record.launch.harness or "shell",
        "cwd": record.cwd,
        "startedAtMs": round(record.launch.started_at * 1000),
    }
