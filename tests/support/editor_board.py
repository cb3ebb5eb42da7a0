"""The Callboard of an editor under test."""

import subprocess
from typing import Any

import psutil

from support.board import PATIENCE, Board


class EditorBoard(Board):
    def sessions(self) -> list[dict[str, Any]]:
        return self.json("ls", "--all")["sessions"]

    def declare(self, session: str, text: str, *choices: str) -> subprocess.Popen[str]:
        """A `callboard ask` that waits for its answer, and then prints it."""
        options = [word for choice in choices for word in ("--choice", choice)]
        return self.popen(
            "ask", text, "--session", session, "--wait", "--timeout", PATIENCE, *options, text=True
        )

    def clear(self) -> None:
        for session in self.sessions():
            if session["state"] != "ended":
                self.json("stop", session["id"])
            self.json("rm", session["id"])

    def processes(self) -> list[psutil.Process]:
        """Not the editor, though it has the same environment. Unlike a sidecar, it descends from the test."""
        editor = psutil.Process().children(recursive=True)
        return [process for process in super().processes() if process not in editor]
