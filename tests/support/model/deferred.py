"""Claude Code offers most tools by name alone. A model loads one with ToolSearch before it calls it."""

import re
from typing import Any

from support.model.reply import Call, Failure, Reply
from support.model.request import Request

SEARCH = "ToolSearch"
_LIST = re.compile(r"deferred tools are now available via ToolSearch.*:\n((?:.+\n?)+)")


def with_all_tools(request: Request) -> Request:
    """As scripts and tests see it: every tool is on offer, and there has been no search."""
    if SEARCH not in request.tools:
        return request
    tools = [*request.body["tools"], *({"name": name} for name in _unloaded(request))]
    body = request.body | {"tools": tools, "messages": _without_searches(request.body["messages"])}
    return Request(request.api, request.path, body)


def search_before(reply: Reply | Failure, request: Request) -> Reply | None:
    """The search that has to come first, if the reply calls a tool that is not loaded."""
    called = {call.tool for call in reply.calls} if isinstance(reply, Reply) else set()
    if SEARCH in request.tools and (wanted := called & _unloaded(request)):
        return Reply(calls=(Call(SEARCH, {"query": f"select:{','.join(sorted(wanted))}", "max_results": 5}),))
    return None


def _unloaded(request: Request) -> set[str]:
    listed = {line.partition(":")[0] for lines in _LIST.findall(request.text) for line in lines.splitlines()}
    return listed - request.tools


def _without_searches(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    kept, searches = [], set()
    for message in messages:
        parts = message["content"]
        if isinstance(parts, list):
            searches |= {part["id"] for part in parts if part.get("name") == SEARCH}
            parts = [
                part
                for part in parts
                if not {part.get("id"), part.get("tool_use_id")} & searches
                and part.get("text", "").strip() != "Tool loaded."
            ]
        if parts:
            kept.append(message | {"content": parts})
    return kept
