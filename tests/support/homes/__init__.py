"""A HOME for each agent CLI: a module for each, and what they share."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

KEY = "sk-dummy-key-for-the-scripted-model"


@dataclass(frozen=True)
class Agent:
    env: dict[str, str]
    """The whole environment. Those of several harnesses in one HOME can be merged."""
    args: list[str]
    """What to put after the command, so that it asks before it acts."""
    settings: dict[Path, dict[str, Any]] = field(default_factory=dict)
    """What to merge into each of its JSON and TOML files."""
