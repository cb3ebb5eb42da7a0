"""The home of someone who has used Claude Code for a while, with its default model and tools."""

import json
import sys
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

from support.homes import KEY, Agent, mcp_server
from support.transcripts import Transcript

STATUS_LINE = "ada on main"
# In the home. The user's own hooks add a line to it for each event.
HOOK_LOG = "hooks.log"


def set_up(home: Path, project: str, url: str, trusted: bool, plan: bool) -> Agent:
    state = {
        "hasCompletedOnboarding": True,
        "theme": "dark",
        "customApiKeyResponses": {"approved": [KEY[-20:]]},
        "projects": {project: {"hasTrustDialogAccepted": trusted}},
        "mcpServers": {"notes": {"command": sys.executable, "args": ["-I", "-S", mcp_server.__file__]}},
    }
    hooks = {
        event: [{"hooks": [{"type": "command", "command": f'echo {event} >> "$HOME/{HOOK_LOG}"'}]}]
        for event in ("UserPromptSubmit", "PermissionRequest", "Stop")
    }
    keys = {"context": "Chat", "bindings": {"ctrl+e": "chat:externalEditor", "ctrl+s": None}}
    files = {
        home / ".claude.json": state,
        home / ".claude/settings.json": {
            "hooks": hooks,
            "statusLine": {"type": "command", "command": f"echo {STATUS_LINE}"},
        },
        home / ".claude/keybindings.json": {"bindings": [keys]},
    }
    _write_old_conversations(home, project)
    env = {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_MAX_RETRIES": "0",
        # Its default model has no checklist, unless the user turns that on.
        "CLAUDE_CODE_ENABLE_TODO_TOOLS": "1",
    }
    return Agent(env, ["--permission-mode", "plan" if plan else "manual"], files)


def change_settings(home: Path, **changes: object) -> None:
    file = home / ".claude/settings.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def _write_old_conversations(home: Path, project: str) -> None:
    """They have no usage, so that a test's figures are of its own turns."""
    for days, words in ((9, "Rename the old module"), (2, "Explain the old parser")):
        conversation = str(uuid.uuid5(uuid.NAMESPACE_URL, project + words))
        old = Transcript(home, project, datetime.now(UTC) - timedelta(days=days), conversation)
        if not old.path.exists():
            reply = {"role": "assistant", "content": [{"type": "text", "text": "That was long ago."}]}
            old.write(old.prompt(words), old.record("assistant", reply | {"stop_reason": "end_turn"}))
