"""Sets up a real agent CLI to talk to the scripted model, from a fresh HOME and an empty environment."""

import importlib
import json
from pathlib import Path
from typing import Any

import tomlkit

from support.homes import KEY, Agent
from support.model import Model
from support.tools import AGENT_BIN, need


def as_subscriber(claude: Agent) -> Agent:
    """Claude Code with a dummy subscription. With an API key it never says when a limit resets."""
    env = {name: value for name, value in claude.env.items() if name != "ANTHROPIC_API_KEY"}
    return Agent(env | {"CLAUDE_CODE_OAUTH_TOKEN": KEY}, claude.args)


def prepare(
    harness: str, home: Path, project: Path, model: Model, trusted: bool = True, *, plan: bool = False
) -> Agent:
    """Write the harness's settings into `home`, keeping what is there already.

    Unless `trusted`, the harness starts with its folder-trust dialog; OpenCode has none. With `plan`
    it starts in plan mode, except for Codex, which gets there only by Shift+Tab.
    """
    need(harness)
    path = dict.fromkeys([str(AGENT_BIN), str(need("node").parent), "/usr/bin", "/bin"])
    base = {"HOME": str(home), "PATH": ":".join(path), "LANG": "C.UTF-8", "TERM": "xterm-256color"}
    set_up = importlib.import_module(f"support.homes.{harness}").set_up
    own = set_up(home, str(project.resolve()), model.url, trusted, plan)
    for file, settings in own.settings.items():
        _update(file, settings)
    return Agent(base | own.env, own.args)


def _update(file: Path, settings: dict[str, Any]) -> None:
    codec = tomlkit if file.suffix == ".toml" else json
    old = codec.loads(file.read_text()) if file.exists() else {}
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(codec.dumps(_merged(old, settings)))


def _merged(old: Any, new: Any) -> Any:
    if isinstance(old, dict) and isinstance(new, dict):
        return {**old, **{key: _merged(old.get(key), value) for key, value in new.items()}}
    return new
