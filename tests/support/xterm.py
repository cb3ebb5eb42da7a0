"""The oracle for screens: @xterm/headless, the emulator of VS Code's terminal, with Unicode 11 widths.

with Xterm(80, 24) as xterm:
    xterm.write(b"hello")
    assert xterm.view().text == "hello"
"""

import subprocess
from pathlib import Path
from typing import Any, Self

import msgspec

from support.tools import ROOT, need, unavailable

Run = tuple[int, int, str]
"""A first column, the column after the last, and what those cells share."""


class Row(msgspec.Struct):
    text: str
    continues: bool
    """The row above wrapped into this one."""
    looks: list[Run]
    links: list[Run]


class View(msgspec.Struct):
    rows: int
    primary: list[Row]
    """The scrollback, and then the primary screen."""
    alternate: list[Row] | None
    cursor: tuple[int, int]
    """Row and column, from 0."""
    pending_wrap: bool
    title: str
    replies: str
    """All that xterm.js has sent back so far. Not empty means that a query reached it."""
    modes: dict[str, Any]
    """xterm.js's own (`bracketedPasteMode`, `mouseTrackingMode`, ...), and more: see xterm.mjs."""

    @property
    def visible(self) -> list[Row]:
        return (self.alternate or self.primary)[-self.rows :]

    @property
    def lines(self) -> list[str]:
        return [row.text for row in self.visible]

    @property
    def history(self) -> list[str]:
        return [row.text for row in self.primary[: -self.rows]]

    @property
    def text(self) -> str:
        return "\n".join(self.lines).rstrip("\n")


class Xterm:
    def __init__(self, cols: int = 80, rows: int = 24) -> None:
        if not (ROOT / "node_modules" / "@xterm" / "headless").exists():
            unavailable("@xterm/headless is not installed; `npm ci` installs it")
        command = [need("node"), Path(__file__).with_suffix(".mjs")]
        self._node = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.open(cols, rows)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def open(self, cols: int, rows: int) -> None:
        """Start again with a new terminal, which is much quicker than a new `Xterm`."""
        self._send("open", cols, rows)

    def write(self, data: bytes) -> None:
        self._send("write", data)

    def resize(self, cols: int, rows: int) -> None:
        self._send("resize", cols, rows)

    def view(self) -> View:
        """What it shows once everything written so far is drawn."""
        self._send("view")
        self._node.stdin.flush()
        return msgspec.json.decode(self._node.stdout.readline(), type=View)

    def close(self) -> None:
        self._node.communicate()

    def _send(self, *command: object) -> None:
        self._node.stdin.write(msgspec.json.encode(command) + b"\n")


def show(data: bytes, cols: int = 80, rows: int = 24) -> View:
    """What a new terminal shows after these bytes."""
    with Xterm(cols, rows) as xterm:
        xterm.write(data)
        return xterm.view()
