"""How a session was told to behave, in words that fit every harness."""

from typing import Annotated, Literal, get_args

from msgspec import Meta

from callboard.core.wire import Wire

# From the least that an agent may do unasked to the most.
Mode = Literal["plan", "dontAsk", "default", "acceptEdits", "auto", "bypassPermissions"]
MODES: tuple[Mode, ...] = get_args(Mode)
Amount = Annotated[float, Meta(gt=0, le=1e7)]
# Among a role's tools, all those of the user's own MCP servers.
MCP_TOOLS = "mcp__*"
# A harness that takes a role in no other way gets it between these two, at the head of its first prompt.
ROLE_START, ROLE_END = "Your role in this conversation:\n\n", "\n\n---\n\n"


class Role(Wire, kw_only=True, omit_defaults=True):
    """What each launch turns into the harness's own flags. What is not set is left to the harness."""

    model: str | None = None
    mode: Mode | None = None
    # The file that holds the role prompt.
    prompt_file: str | None = None
    # With a list, it has no other tools.
    tools: list[str] | None = None
    denied_tools: list[str] = []
    # It gets Callboard's verbs as tools.
    mcp: bool = False

    @property
    def whole_tools(self) -> list[str]:
        """A stored role may give only a part of a tool, such as `Bash(git *)`. It then has none of it."""
        return [tool for tool in self.tools or [] if "(" not in tool]


class Limit(Wire, kw_only=True):
    """At either, the turn is interrupted and a person is asked."""

    minutes: Annotated[float | None, Meta(description="Of work. Time at rest or at an ask is free.")] = None
    cost_usd: float | None = None


class Budget(Wire, kw_only=True):
    """A limit, and what has been used of it."""

    limit: Limit
    # The limit as it was first set. Each extension adds as much again.
    step: Limit
    seconds: float = 0
    working_since: float | None = None
    # In dollars, by the start of each run that has done any work.
    costs: dict[str, float] = {}
    # The request of the ask that a limit has raised, until its answer is acted on.
    asked: str | None = None
    # A turn was cut short for it, and so goes on once there is room.
    interrupted: bool = False
