"""Claude Code's settings."""

from pathlib import Path

from support.homes import KEY, Agent


def set_up(home: Path, project: str, url: str, trusted: bool, plan: bool) -> Agent:
    files = {}
    settings = {
        "hasCompletedOnboarding": True,
        "theme": "dark",
        "customApiKeyResponses": {"approved": [KEY[-20:]]},
        "projects": {project: {"hasTrustDialogAccepted": trusted}},
    }
    files[home / ".claude.json"] = settings
    env = {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_MAX_RETRIES": "0",
        # These two put the tools for plans and checklists on offer.
        "ENABLE_TOOL_SEARCH": "false",
        "CLAUDE_CODE_ENABLE_TODO_TOOLS": "1",
    }
    return Agent(env, ["--permission-mode", "plan" if plan else "manual"], files)
