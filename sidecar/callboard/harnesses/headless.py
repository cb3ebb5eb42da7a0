"""A harness that runs one turn with no terminal, with our MCP tools and none of its own."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from callboard.harnesses import modules_named


@dataclass(frozen=True, slots=True)
class Order:
    # A private folder for its files, which goes with the turn.
    folder: Path
    instructions: str
    model: str
    mcp_command: list[str]
    # The MCP server must get these, whatever else the harness passes on to it.
    mcp_env: dict[str, str]
    # How many seconds one call of a tool may take.
    timeout: float


@dataclass(frozen=True, slots=True)
class Said:
    text: str
    starts_message: bool = False


@dataclass(frozen=True, slots=True)
class Over:
    """The turn has ended, or must."""

    trouble: str | None = None


class Headless(Protocol):
    """One for each turn. The prompt is the program's standard input."""

    def arguments(self, order: Order, env: dict[str, str]) -> list[str]:
        """It may add to `env`."""

    def read(self, line: bytes) -> Iterator[Said | Over]:
        """What a line of its output tells."""


@functools.cache
def drivers() -> dict[str, type[Headless]]:
    return {harness: module.HEADLESS for harness, module in modules_named("headless").items()}
