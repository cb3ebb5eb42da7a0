"""Claude Code in its print mode."""

import json
from collections.abc import Iterator

from callboard.core.api_errors import in_words
from callboard.harnesses.base import MCP_NAME
from callboard.harnesses.headless import Order, Over, Said
from callboard.harnesses.js_json import object_in

_OURS = f"mcp__{MCP_NAME}"
_FLAGS = (
    *("--print", "--verbose", "--output-format=stream-json", "--include-partial-messages"),
    *("--tools=", "--strict-mcp-config", f"--allowedTools={_OURS}", "--permission-mode=dontAsk"),
    # This mode has no trust dialog, so a repository's settings must not load. Hooks and skills run commands.
    *("--setting-sources=user", '--settings={"disableAllHooks":true}', "--disable-slash-commands"),
    "--no-session-persistence",
)
_START_TIMEOUT_MS = "60000"


class ClaudeHeadless:
    def __init__(self) -> None:
        self._has_streamed = False

    def arguments(self, order: Order, env: dict[str, str]) -> list[str]:
        command, *args = order.mcp_command
        # In a file, since anyone can read a command line.
        servers = order.folder / "mcp.json"
        server = {"command": command, "args": args, "env": order.mcp_env}
        servers.write_text(json.dumps({"mcpServers": {MCP_NAME: server}}))
        timeout = str(round(order.timeout * 1000))
        env |= {
            "MCP_TIMEOUT": _START_TIMEOUT_MS,
            "MCP_TOOL_TIMEOUT": timeout,
            "CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT": timeout,
            "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
            "ENABLE_TOOL_SEARCH": "false",
        }
        model = [f"--model={order.model}"] if order.model else []
        return [*_FLAGS, f"--mcp-config={servers}", f"--system-prompt={order.instructions}", *model]

    def read(self, line: bytes) -> Iterator[Said | Over]:
        match message := object_in(line) or {}:
            case {"type": "system", "subtype": "init", "tools": [*tools]}:
                if own := [str(tool) for tool in tools if not str(tool).startswith(f"{_OURS}__")]:
                    yield Over(f"It kept tools of its own, which nobody would confirm: {', '.join(own)}.")
                elif not tools:
                    yield Over("It did not load Callboard's tools. A policy may forbid MCP servers.")
            case {"type": "stream_event", "event": {"content_block": {"type": "text"}}}:
                yield Said("", starts_message=True)
            case {"type": "stream_event", "event": {"delta": {"type": "text_delta", "text": str(text)}}}:
                self._has_streamed = True
                yield Said(text)
            case {"type": "assistant", "message": {"content": [*blocks]}} if not message.get("error"):
                # After a stream has failed, it asks for the message in one piece.
                for block in [] if self._has_streamed else blocks:
                    if isinstance(block, dict) and isinstance(block.get("text"), str):
                        yield Said(block["text"], starts_message=True)
                self._has_streamed = False
            case {"type": "result", "is_error": True}:
                errors = " ".join(map(str, message.get("errors") or []))
                yield Over(in_words(str(message.get("result") or errors or message.get("subtype"))))
            case {"type": "result"}:
                yield Over()


HEADLESS = ClaudeHeadless
