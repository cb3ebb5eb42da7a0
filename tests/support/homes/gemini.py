"""Gemini CLI's home, as someone who has used it for a while has it. It picks its own model."""

import hashlib
import json
import sys
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

from support.homes import KEY, Agent, mcp_server

OLD_PROMPT = "Is the old cache still there?"
OLD_REPLY = "The old cache is gone."


def set_up(home: Path, project: str, url: str, trusted: bool, plan: bool) -> Agent:
    folder = home / ".gemini"
    hook = {"type": "command", "command": 'touch "$HOME/hooked"'}
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": True}},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "hooks": {"AfterAgent": [{"hooks": [hook]}]},
        "mcpServers": {"notes": {"command": sys.executable, "args": ["-IS", mcp_server.__file__]}},
        # Its default models have no other tool for a checklist.
        "experimental": {"taskTracker": True},
    }
    files = {
        folder / "settings.json": settings,
        folder / "projects.json": {"projects": {project: _write_old_conversation(folder, project)}},
    }
    if not (keys := folder / "keybindings.json").exists():
        keys.write_text('// Mine\n[{"command": "input.openExternalEditor", "key": "alt+e"}]\n')
    if trusted:
        files[folder / "trustedFolders.json"] = {project: "TRUST_FOLDER"}
    env = {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": KEY}
    return Agent(env, ["--approval-mode", "plan"] if plan else [], files)


def _write_old_conversation(folder: Path, project: str) -> str:
    """Returns the project's short name. The conversation has no summary yet, so a start writes one to it."""
    digest = hashlib.sha256(project.encode()).hexdigest()
    own = folder / "tmp" / f"project-{digest[:6]}"
    if own.exists():
        return own.name
    (own / "chats").mkdir(parents=True)
    (own / ".project_root").write_text(project)
    conversation, then = str(uuid.uuid4()), datetime.now(UTC) - timedelta(days=10)
    at = then.isoformat()
    rows = [
        {
            "sessionId": conversation,
            "projectHash": digest,
            "startTime": at,
            "lastUpdated": at,
            "kind": "main",
        },
        {"id": str(uuid.uuid4()), "timestamp": at, "type": "user", "content": [{"text": OLD_PROMPT}]},
        {"id": str(uuid.uuid4()), "timestamp": at, "type": "gemini", "content": OLD_REPLY},
        {"id": str(uuid.uuid4()), "timestamp": at, "type": "user", "content": [{"text": "Are you sure?"}]},
        {"id": str(uuid.uuid4()), "timestamp": at, "type": "gemini", "content": OLD_REPLY},
    ]
    path = own / "chats" / f"session-{then:%Y-%m-%dT%H-%M}-{conversation[:8]}.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return own.name
