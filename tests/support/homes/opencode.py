"""OpenCode's settings."""

from pathlib import Path
from typing import Any

from support.homes import KEY, Agent


def set_up(home: Path, project: str, url: str, trusted: bool, plan: bool) -> Agent:
    files = {}
    settings = {
        "model": "anthropic/claude-sonnet-4-5",
        "provider": {"anthropic": {"options": {"baseURL": f"{url}/v1", "apiKey": KEY}}},
        "permission": {"bash": "ask"},
        "agent": {"build": {"permission": {"edit": "ask"}}},
        "autoupdate": False,
    }
    files[home / ".config" / "opencode" / "opencode.json"] = settings
    # Going through the thousands of models that it comes with is much of its start.
    models = {name: _model_entry(name) for name in ("claude-sonnet-4-5", "claude-haiku-4-5")}
    provider = {
        "id": "anthropic",
        "name": "Anthropic",
        "npm": "@ai-sdk/anthropic",
        "env": [],
        "models": models,
    }
    files[home / "models.json"] = {"anthropic": provider}
    env = {
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_MODELS_PATH": str(home / "models.json"),
        "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
        # This one puts the tool that offers a plan on offer.
        "OPENCODE_EXPERIMENTAL_PLAN_MODE": "1",
    }
    return Agent(env, ["--agent", "plan"] if plan else [], files)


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
