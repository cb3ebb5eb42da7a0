"""The settings that OpenCode is given for one launch, over the user's own."""

import json
from typing import Any

from callboard.errors import Refusal
from callboard.harnesses import settings
from callboard.harnesses.base import MCP_NAME, Launch
from callboard.harnesses.spec import Spec

CONTENT = "OPENCODE_CONFIG_CONTENT"
# What that held before we added to it. An OpenCode that this one starts must not get this one's role.
_USERS_CONTENT = f"CALLBOARD_{CONTENT}"
# Milliseconds. Its own limit for a tool's call would cut short a wait for a child.
_LONGEST_CALL = 86_400_000
# Left to itself, it asks for nothing.
_ASKS_FOR = {"plan": ["bash", "edit"], "default": ["bash", "edit"], "acceptEdits": ["bash"]}
# The last rule that fits counts. A `*` would take the place of the user's own, ahead of their other rules.
_EVERY = "**"


def give_role(spec: Spec, launch: Launch) -> None:
    env = launch.env
    if _USERS_CONTENT in env:
        env[CONTENT] = env.pop(_USERS_CONTENT)
    if ours := _settings(spec, launch):
        env[_USERS_CONTENT] = env.get(CONTENT, "")
        try:
            users = settings.parse_json(env[_USERS_CONTENT] or "{}")
        except ValueError as error:
            raise Refusal("bad_params", f"{CONTENT} is no JSON object ({error}). Mend or unset it.") from None
        if "instructions" in ours and isinstance(earlier := users.get("instructions"), list):
            ours["instructions"] = earlier + ours["instructions"]
        env[CONTENT] = json.dumps(settings.merged(users, ours))


def _settings(spec: Spec, launch: Launch) -> dict[str, Any]:
    role, ours = launch.role, dict[str, Any]()
    if role.prompt_file:
        ours["instructions"] = [role.prompt_file]
    if role.mcp:
        ours["mcp"] = {MCP_NAME: {"type": "local", "command": launch.mcp_command, "timeout": _LONGEST_CALL}}
    denied = dict.fromkeys(spec.tools_denied(role), "deny")
    if "*_*" in denied:
        # That pattern fits these too, and the last rule that fits counts.
        denied |= {"external_directory": "ask", "doom_loop": "ask"} | (
            {f"{MCP_NAME}_*": "allow"} if role.mcp else {}
        )
    if rules := dict.fromkeys(_ASKS_FOR.get(role.mode or "", []), "ask") | denied:
        # An agent's own rules outrank the general ones, and those outrank the plan agent's ban on edits.
        only_plans = {"edit": {"*": "deny", "*plans/*.md": rules["edit"]}} if "edit" in rules else {}
        ours["permission"] = rules
        # The user's agents would keep their own rules, so only those that we can name run unasked.
        others = "deny" if denied or role.mode == "plan" else "ask"
        in_build = {"task": {_EVERY: others, "explore": "allow", "general": "allow"}}
        in_plan = {"task": {_EVERY: "deny", "explore": "allow"}}
        ours["default_agent"] = "build"
        ours["agent"] = {
            "build": {"permission": in_build | rules, "disable": False, "hidden": False},
            "plan": {"permission": in_plan | rules | only_plans},
            "general": {"permission": rules},
            "explore": {"permission": rules | {"edit": "deny"}},
        }
    return ours
