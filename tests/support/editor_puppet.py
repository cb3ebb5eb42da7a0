"""A program in a real session that prints what a test tells it to, and records what it is sent."""

import base64
import os
import tempfile
from pathlib import Path

from support.board import Board, eventually

SCRIPT = "stty raw -echo; cat 0<>says & printf 'puppet ready\\r\\n'; exec cat >hears"


class Puppet:
    def __init__(self, board: Board, name: str, parent: Path) -> None:
        self._folder = Path(tempfile.mkdtemp(dir=parent)) / "app"
        self._folder.mkdir()
        os.mkfifo(self._folder / "says")
        self.id = board.start("--name", name, "--cwd", self._folder, "--", "sh", "-c", SCRIPT)
        eventually((self._folder / "hears").exists, "the puppet to start")
        self._read = 0

    def say(self, output: str | bytes) -> None:
        (self._folder / "says").write_bytes(output.encode() if isinstance(output, str) else output)

    def report(self, state: str, message: str = "") -> None:
        """Tell its state as an agent would, by OSC 7501."""
        self.say(f"\x1b]7501;state={state}:msg={base64.b64encode(message.encode()).decode()}\x07")

    def hear(self, ending: bytes) -> bytes:
        """All that it was sent since the last call, once that ends with `ending`."""

        def fresh() -> bytes:
            return (self._folder / "hears").read_bytes()[self._read :]

        heard = eventually(
            lambda: (now := fresh()).endswith(ending) and now, f"the puppet to hear {ending!r}"
        )
        self._read += len(heard)
        return heard
