"""Reads a request to any of the three APIs."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

Api = Literal["anthropic", "openai", "gemini"]

REMINDER = re.compile(r"<system-reminder>.*?</system-reminder>", re.DOTALL)


class Order(NamedTuple):
    """A `do WORD ARGUMENT` from a prompt, and how many replies it has had."""

    word: str
    argument: str
    step: int


@dataclass(frozen=True)
class Request:
    api: Api
    path: str
    body: dict[str, Any]

    @property
    def tools(self) -> set[str]:
        """The tools on offer. There are none for a harness's side jobs, such as making up a title."""
        # Codex sends its tools with such a job too, but wants the reply in a given shape.
        if self.api == "openai" and "format" in (self.body.get("text") or {}):
            return set()
        return {tool["name"] for _, tool in self._declared()} | self.scripted_tools

    @property
    def scripted_tools(self) -> set[str]:
        """Those that Codex's code mode offers only to the JavaScript in a call of `exec`."""
        manuals = (tool["description"] for _, tool in self._declared() if tool["name"] == "exec")
        return set(re.findall(r"declare const tools: \{ (\w+)\(", "\n".join(manuals)))

    def declaration(self, name: str) -> dict[str, Any]:
        """A tool as it was offered, with the `namespace` that OpenAI's calls have to name."""
        found = (tool | {"namespace": group} for group, tool in self._declared() if tool["name"] == name)
        return next(found, {})

    def _declared(self) -> Iterator[tuple[str | None, dict[str, Any]]]:
        added = (item for item in self.body.get("input") or [] if item.get("type") == "additional_tools")
        for holder in (self.body, *added):
            for entry in holder.get("tools") or []:
                group = entry.get("name") if "tools" in entry else None
                members = entry.get("functionDeclarations") or entry.get("tools") or [entry]
                yield from ((group, tool) for tool in members if "name" in tool)

    @property
    def text(self) -> str:
        """Every string in the request: system prompt, tools, prompts, replies and tool results."""
        return "\n".join(_strings(self.body))

    @property
    def prompts(self) -> list[str]:
        """The text sent in the user's name, oldest first. Harnesses add notes of their own to it."""
        return [text for role, text in self._turns() if role == "user"]

    @property
    def results(self) -> list[str]:
        """What the tools gave, oldest first."""
        return [text for role, text in self._turns() if role == "tool"]

    def order(self, words: Collection[str]) -> Order:
        """What the newest prompt asks for. One that uses none of the words gets `do text`."""
        pattern = re.compile(rf"\bdo ({'|'.join(map(re.escape, words))})(?![\w-])[ \t]*(.*)")
        step, previous = 0, ""
        for role, text in reversed(list(self._turns())):
            # One reply can be several items in a row.
            if role == "model" and previous != "model":
                step += 1
            previous = role
            if role != "user":
                continue
            if found := pattern.findall(text):
                return Order(found[-1][0], found[-1][1].strip(), step)
            # A harness puts its own notes in tags or brackets. Anything else was typed.
            if not text.startswith(("<", "[")):
                break
        return Order("text", "", step)

    def _turns(self) -> Iterator[tuple[str, str]]:
        """The conversation as pairs of "user", "model" or "tool", and the text of the user or tool."""
        for item in self.body.get("messages") or self.body.get("input") or self.body.get("contents") or []:
            role, kind = item.get("role"), item.get("type", "")
            if role in ("assistant", "model") or kind.endswith("_call"):
                yield "model", ""
            elif kind.endswith("_call_output"):
                yield "tool", "\n".join(_strings(item))
            elif kind == "agent_message":
                # Codex's subagents are given their task so.
                parts = item["content"]
                if "NEW_TASK" in parts[0]["text"]:
                    yield "user", parts[-1].get("encrypted_content") or parts[-1]["text"]
            elif role == "user" and "<send_user_message_question_reply>" in str(item.get("content"))[:99]:
                # The answer to a question of Codex's that did not wait for it.
                yield "tool", "\n".join(_strings(item["content"]))
            elif role == "user":
                parts = item.get("content") or item.get("parts") or []
                for part in [{"text": parts}] if isinstance(parts, str) else parts:
                    if part.get("type") == "tool_result" or "functionResponse" in part:
                        yield "tool", "\n".join(_strings(part))
                    elif text := REMINDER.sub("", part.get("text", "")).strip():
                        yield "user", text


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _strings(child)
