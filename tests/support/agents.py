"""Sets up a real agent CLI to talk to the scripted model, from a fresh HOME and an empty environment."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit

from support.model import Model
from support.tools import AGENT_BIN, need

KEY = "sk-dummy-key-for-the-scripted-model"


@dataclass(frozen=True)
class Agent:
    env: dict[str, str]
    """The whole environment. Those of several harnesses in one HOME can be merged."""
    args: list[str]
    """What to put after the command, so that it asks before it acts."""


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
    set_up = {"claude": _claude, "codex": _codex, "gemini": _gemini, "opencode": _opencode}[harness]
    own = set_up(home, str(project.resolve()), model.url, trusted, plan)
    return Agent(base | own.env, own.args)


def _claude(home: Path, project: str, url: str, trusted: bool, plan: bool) -> Agent:
    settings = {
        "hasCompletedOnboarding": True,
        "theme": "dark",
        "customApiKeyResponses": {"approved": [KEY[-20:]]},
        "projects": {project: {"hasTrustDialogAccepted": trusted}},
    }
    _update(home / ".claude.json", settings)
    env = {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_MAX_RETRIES": "0",
        # These two put the tools for plans and checklists on offer.
        "ENABLE_TOOL_SEARCH": "false",
        "CLAUDE_CODE_ENABLE_TODO_TOOLS": "1",
    }
    return Agent(env, ["--permission-mode", "plan" if plan else "manual"])


def _codex(home: Path, project: str, url: str, trusted: bool, plan: bool) -> Agent:
    provider = {
        "name": "Scripted",
        "base_url": f"{url}/v1",
        "env_key": "SCRIPTED_API_KEY",
        "wire_api": "responses",
        "request_max_retries": 0,
        "stream_max_retries": 0,
    }
    settings = {
        "model": "scripted",
        "model_provider": "scripted",
        "model_providers": {"scripted": provider},
        "approval_policy": "on-request",
        "sandbox_mode": "read-only",
        "check_for_update_on_startup": False,
        "tools": {"update_plan": {"enabled": True}},
        "projects": {project: {"trust_level": "trusted"}} if trusted else {},
    }
    _update(home / ".codex" / "config.toml", settings)
    if not trusted:
        # It asks for trust only in a repository.
        subprocess.run(["git", "init", "-q", project], check=True)
    # No --no-daemon: passing that is Callboard's job, and a test has to notice if it doesn't.
    return Agent({"SCRIPTED_API_KEY": KEY}, [])


def _gemini(home: Path, project: str, url: str, trusted: bool, plan: bool) -> Agent:
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": True}},
        "model": {"name": "gemini-2.5-pro"},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
    }
    _update(home / ".gemini" / "settings.json", settings)
    # Or a checklist would need permission, which it does in no other harness.
    rule = {"toolName": "write_todos", "decision": "allow", "priority": 100}
    _update(home / ".gemini" / "policies" / "checklist.toml", {"rule": [rule]})
    if trusted:
        _update(home / ".gemini" / "trustedFolders.json", {project: "TRUST_FOLDER"})
    env = {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": KEY}
    return Agent(env, ["--approval-mode", "plan"] if plan else [])


def _opencode(home: Path, project: str, url: str, trusted: bool, plan: bool) -> Agent:
    settings = {
        "model": "anthropic/claude-sonnet-4-5",
        "provider": {"anthropic": {"options": {"baseURL": f"{url}/v1", "apiKey": KEY}}},
        "permission": {"bash": "ask"},
        "agent": {"build": {"permission": {"edit": "ask"}}},
        "autoupdate": False,
    }
    _update(home / ".config" / "opencode" / "opencode.json", settings)
    # Going through the thousands of models that it comes with is much of its start.
    models = {name: _model_entry(name) for name in ("claude-sonnet-4-5", "claude-haiku-4-5")}
    provider = {
        "id": "anthropic",
        "name": "Anthropic",
        "npm": "@ai-sdk/anthropic",
        "env": [],
        "models": models,
    }
    _update(home / "models.json", {"anthropic": provider})
    env = {
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_MODELS_PATH": str(home / "models.json"),
        "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
        # This one puts the tool that offers a plan on offer.
        "OPENCODE_EXPERIMENTAL_PLAN_MODE": "1",
    }
    return Agent(env, ["--agent", "plan"] if plan else [])


def _model_entry(name: str) -> dict[str, Any]:
    return {
        **dict.fromkeys(("attachment", "reasoning", "temperature", "tool_call"), True),
        "id": name,
        "name": name,
        "family": name.removesuffix("-4-5"),
        "release_date": "2025-10-01",
        "modalities": {"input": ["text", "image"], "output": ["text"]},
        "limit": {"context": 200_000, "output": 64_000},
        "cost": {"input": 3, "output": 15, "cache_read": 0.3, "cache_write": 3.75},
    }


def _update(file: Path, settings: dict[str, Any]) -> None:
    codec = tomlkit if file.suffix == ".toml" else json
    old = codec.loads(file.read_text()) if file.exists() else {}
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(codec.dumps(_merged(old, settings)))


def _merged(old: Any, new: Any) -> Any:
    if isinstance(old, dict) and isinstance(new, dict):
        return {**old, **{key: _merged(old.get(key), value) for key, value in new.items()}}
    return new
