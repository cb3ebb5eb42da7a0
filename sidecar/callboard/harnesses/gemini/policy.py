"""The policy that takes tools away from Gemini CLI for one launch."""

import json
import sys
from pathlib import Path

from callboard.errors import Refusal
from callboard.harnesses.base import role_file
from callboard.system.home import Home

_SYSTEM = {"darwin": "/Library/Application Support/GeminiCli", "win32": r"C:\ProgramData\gemini-cli"}
SYSTEM_POLICIES = Path(_SYSTEM.get(sys.platform, "/etc/gemini-cli"), "policies")


def denying(home: Home, tools: list[str]) -> str:
    """The flag for an administrator's policy, since `--policy` would take the place of the user's own."""
    if any(SYSTEM_POLICIES.glob("*.toml")):
        cause = (
            f"Gemini CLI can't be held to tools here: it ignores our policy beside those in {SYSTEM_POLICIES}"
        )
        raise Refusal("unsupported", f"{cause}. Leave the tools out, or choose another harness.")
    rule = f'[[rule]]\ntoolName = {json.dumps(tools)}\ndecision = "deny"\npriority = 999\n'
    return f"--admin-policy={role_file(home, rule, '.toml')}"
