"""Gemini CLI's settings."""

from pathlib import Path

from support.homes import KEY, Agent


def set_up(home: Path, project: str, url: str, trusted: bool, plan: bool) -> Agent:
    files = {}
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": True}},
        "model": {"name": "gemini-2.5-pro"},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
    }
    files[home / ".gemini" / "settings.json"] = settings
    # Or a checklist would need permission, which it does in no other harness.
    rule = {"toolName": "write_todos", "decision": "allow", "priority": 100}
    files[home / ".gemini" / "policies" / "checklist.toml"] = {"rule": [rule]}
    if trusted:
        files[home / ".gemini" / "trustedFolders.json"] = {project: "TRUST_FOLDER"}
    env = {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": KEY}
    return Agent(env, ["--approval-mode", "plan"] if plan else [], files)
