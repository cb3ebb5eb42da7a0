"""Someone at the command line, with a home of their own."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from callboard.system.shells import BASICS

T = TypeVar("T")

TIMEOUT = 60
CALLBOARD = [sys.executable, "-m", "callboard"]
TOY = [sys.executable, str(Path(__file__).with_name("toy.py"))]


class User:
    def __init__(self, root: Path, console: str) -> None:
        # As awkward as a real one can be.
        self.home = root / "Zoë & Co"
        self.folder = self.home / "callboard"
        self.folder.mkdir(parents=True)
        kept = (*BASICS, "PYTHONPATH", "LANG")
        self.env = {name: value for name, value in os.environ.items() if name in kept or "WINE" in name}
        self.env |= {
            # Cygwin or an employer may set it, and programs for Windows take no notice.
            "HOME": str(root if sys.platform == "win32" else self.home),
            "USERPROFILE": str(self.home),
            "CALLBOARD_HOME": str(self.folder),
        }
        settings = [
            f'[sessions]\nwindows_console = "{console}"',
            "[notifications]\ndesktop = false",
            "[agents_cli]\nenabled = false",
            f"[harness.claude]\ncommand = {json.dumps(TOY)}",
            # Wine's PowerShell does nothing.
            f'[harness.shell]\ncommand = "{"cmd" if sys.platform == "win32" else "/bin/sh"}"',
        ]
        (self.folder / "config.toml").write_text("\n".join(settings), "utf-8")

    def begin(self, *words: str) -> subprocess.Popen[bytes]:
        pipes: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen([*CALLBOARD, *words], env=self.env, cwd=self.home, **pipes)

    def run(self, verb: str, *words: str) -> Any:
        """What it prints as JSON, also if it refuses."""
        return self.result(self.begin(verb, "--json", *words))

    def result(self, process: subprocess.Popen[bytes]) -> Any:
        output, complaint = process.communicate(timeout=TIMEOUT)
        assert output, f"{process.args!r} printed nothing but {complaint.decode(errors='replace')}"
        return json.loads(output)

    def logs(self) -> str:
        files = sorted(self.folder.glob("logs/*"))
        return "\n".join(f"{file.name}:\n{file.read_text('utf-8', 'replace')[-4000:]}" for file in files)


def eventually(look: Callable[[], T | None]) -> T:
    """For what no verb can wait for."""
    give_up_at = time.monotonic() + TIMEOUT
    while not (found := look()):
        assert time.monotonic() < give_up_at, "it never happened"
        time.sleep(0.05)
    return found
