"""OpenCode's home, as someone who has used it for a while has it. It picks its own model."""

import contextlib
import functools
import json
import mmap
import re
import sqlite3
import subprocess
import sys
from pathlib import Path
from typing import Any

from support.homes import KEY, Agent, mcp_server
from support.tools import need

PLUGIN = """\
import { writeFileSync } from "node:fs"

export const Mine = async () => ({
  event: async ({ event }) =>
    event.type === "session.idle" && writeFileSync(`${process.env.HOME}/hooked`, ""),
})
"""


def set_up(home: Path, project: str, url: str, trusted: bool, plan: bool) -> Agent:
    folder = home / ".config" / "opencode"
    settings = {
        "provider": {"anthropic": {"options": {"baseURL": f"{url}/v1", "apiKey": KEY}}},
        "permission": {"bash": "ask"},
        "agent": {"build": {"permission": {"edit": "ask"}}},
        "mcp": {"notes": {"type": "local", "command": [sys.executable, "-IS", mcp_server.__file__]}},
        "autoupdate": False,
    }
    (folder / "plugins").mkdir(parents=True, exist_ok=True)
    (folder / "plugins" / "mine.js").write_text(PLUGIN)
    # Before it loads a plugin it installs this package, unless the lock file says that it has.
    (folder / "node_modules").mkdir(exist_ok=True)
    files = {
        folder / "opencode.json": settings,
        folder / "package-lock.json": {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}},
        folder / "tui.json": {"keybinds": {"editor_open": "alt+o"}},
        # Going through the thousands of models that it comes with is half of its start.
        home / "models.json": {"anthropic": catalogue_entry("anthropic")},
    }
    _write_old_conversation(home / ".local" / "share" / "opencode" / "opencode.db", project)
    env = {
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_MODELS_PATH": str(home / "models.json"),
        "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
        # This one puts the tool that offers a plan on offer.
        "OPENCODE_EXPERIMENTAL_PLAN_MODE": "1",
    }
    return Agent(env, ["--agent", "plan"] if plan else [], files)


@functools.cache
def catalogue_entry(name: str) -> dict[str, Any]:
    """Its entry in the catalogue that is built into OpenCode, where it is a JavaScript literal."""
    with need("opencode").open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as program:
        start = program.find(f'{{id:"{name}",env:['.encode())
        assert start >= 0, f"OpenCode's catalogue has no {name}, or has another form now."
        text = program[start : start + (1 << 20)]
    depth = 0
    for token in re.finditer(rb'"(?:[^"\\]|\\.)*"|[{}]', text):
        if not (depth := depth + {b"{": 1, b"}": -1}.get(token[0], 0)):
            break
    script = b"console.log(JSON.stringify(%s))" % text[: token.end()]
    return json.loads(subprocess.run([need("node")], input=script, capture_output=True, check=True).stdout)


def _write_old_conversation(path: Path, project: str) -> None:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        dump = Path(__file__).with_suffix(".sql").read_text().replace("/home/ada/api", project)
        with contextlib.closing(sqlite3.connect(path)) as database:
            database.executescript(dump)
