"""The home of someone who has used Codex for a while, with its default model and tools."""

import subprocess
import sys
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

from support.homes import KEY, Agent, mcp_server
from support.transcripts import line

# Arguments for a model that is not in its catalogue, as with another provider. It gets no code mode.
PLAIN_TOOLS = ("--model", "scripted")
# In the home. The user's own hooks add a line to it each time, and their `notify` adds what it is told.
HOOK_LOG, NOTIFY_LOG = "hooks.log", "notify.log"
# What Codex wrote down when this very hook was trusted for each event.
_HOOK = {"type": "command", "command": f'echo ran >> "$HOME/{HOOK_LOG}"'}
_TRUSTED = {
    "user_prompt_submit": "e7cdbd9b48417276da0517e5dce3fe56b88f825425e9887df6bc89ec3ef5c4b4",
    "stop": "84a546bdca4fb6a1e3597d5deccda8797f646a65063e7df8d1a2d88e0c65e166",
}


def set_up(home: Path, project: str, url: str, trusted: bool, plan: bool) -> Agent:
    hooks = home / ".codex" / "hooks.json"
    provider = {
        "name": "Scripted",
        "base_url": f"{url}/v1",
        "env_key": "SCRIPTED_API_KEY",
        "wire_api": "responses",
        "request_max_retries": 0,
        "stream_max_retries": 0,
    }
    trust = {f"{hooks}:{event}:0:0": {"trusted_hash": f"sha256:{sha}"} for event, sha in _TRUSTED.items()}
    settings = {
        "model_provider": "scripted",
        "approval_policy": "on-request",
        "sandbox_mode": "read-only",
        "check_for_update_on_startup": False,
        "notify": ["sh", "-c", f'printf "%s\\n" "$0" >> "$HOME/{NOTIFY_LOG}"'],
        "model_providers": {"scripted": provider},
        "tools": {"update_plan": {"enabled": True}},
        "projects": {project: {"trust_level": "trusted"}} if trusted else {},
        "mcp_servers": {"notes": {"command": sys.executable, "args": ["-I", "-S", mcp_server.__file__]}},
        "hooks": {"state": trust},
        "tui": {"keymap": {"approval": {"approve": ["y", "j"]}, "list": {"move_down": "down"}}},
    }
    files = {
        home / ".codex" / "config.toml": settings,
        hooks: {"hooks": {event: [{"hooks": [_HOOK]}] for event in ("UserPromptSubmit", "Stop")}},
    }
    for days, words in ((9, "Rename the old module"), (2, "Explain the old parser")):
        write_old_conversation(home, project, words, days)
    if not trusted:
        # It asks for trust only in a repository.
        subprocess.run(["git", "init", "-q", project], check=True)
    # No --no-daemon: passing that is Callboard's job, and a test has to notice if it doesn't.
    return Agent({"SCRIPTED_API_KEY": KEY}, [], files)


def write_old_conversation(home: Path, project: str, words: str, days: int) -> Path:
    """It has no usage, so that a test's figures are of its own turns."""
    thread, at = uuid.uuid5(uuid.NAMESPACE_OID, project + words), datetime.now(UTC) - timedelta(days=days)
    if known := next(home.glob(f".codex/sessions/*/*/*/*{thread}.jsonl"), None):
        return known
    header = {"id": str(thread), "timestamp": at.isoformat(), "cwd": project, "source": "cli"}
    records = [
        ("session_meta", header | {"originator": "codex-tui", "cli_version": "0.130.0"}),
        ("event_msg", {"type": "user_message", "message": words}),
        ("event_msg", {"type": "agent_message", "message": "That was long ago."}),
    ]
    path = home / f".codex/sessions/{at:%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S}-{thread}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    rows = ({"timestamp": at.isoformat(), "type": kind, "payload": payload} for kind, payload in records)
    path.write_bytes(b"".join(map(line, rows)))
    return path
