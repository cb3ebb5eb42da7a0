"""The Callboard of an editor under test."""

import os
import subprocess
from collections.abc import Container
from pathlib import Path
from typing import Any

import psutil

from support.board import TIMEOUT, Board
from support.programs import report


class Extra:
    """A session that costs next to nothing, for a crowd. The test writes to its terminal in its place."""

    def __init__(self, row: dict[str, Any]) -> None:
        self.id, self._terminal = row["id"], f"/proc/{row['pid']}/fd/1"

    def report(self, state: str, message: str | None = None, **fields: object) -> None:
        terminal = os.open(self._terminal, os.O_WRONLY | os.O_NOCTTY)
        try:
            os.write(terminal, report(state, message, **fields).encode())
        finally:
            os.close(terminal)


class EditorBoard(Board):
    def call(self, verb: str, **params: object) -> Any:
        """Without the cost of a command line."""
        return self.feed.call(verb, **params)

    def extra(self, name: str, folder: Path | None = None, **params: object) -> Extra:
        params = {"args": ["cat"], "cwd": str(folder or self.project), "env": self.env} | params
        return Extra(self.call("start", name=name, **params)["session"])

    def sessions(self) -> list[dict[str, Any]]:
        return self.call("ls", all=True)["sessions"]

    def declare(self, session: str, text: str, *choices: str) -> subprocess.Popen[str]:
        """A `callboard ask` that waits for its answer, and then prints it."""
        options = [word for choice in choices for word in ("--choice", choice)]
        return self.popen(
            "ask", text, "--session", session, "--wait", "--timeout", TIMEOUT, *options, text=True
        )

    def clear(self, *, but: Container[str] = ()) -> None:
        for session in self.sessions():
            if session["id"] in but:
                continue
            if session["state"] != "ended":
                self.call("stop", session=session["id"])
            self.call("rm", session=session["id"], force=True)

    def processes(self) -> list[psutil.Process]:
        """Not the editor, though it has the same environment. Unlike a sidecar, it descends from the test."""
        editor = psutil.Process().children(recursive=True)
        return [process for process in super().processes() if process not in editor]
