"""Codex's settings."""

import subprocess
from pathlib import Path

from support.homes import KEY, Agent


def set_up(home: Path, project: str, url: str, trusted: bool, plan: bool) -> Agent:
    files = {}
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
    files[home / ".codex" / "config.toml"] = settings
    if not trusted:
        # It asks for trust only in a repository.
        subprocess.run(["git", "init", "-q", project], check=True)
    # No --no-daemon: passing that is Callboard's job, and a test has to notice if it doesn't.
    return Agent({"SCRIPTED_API_KEY": KEY}, [], files)
