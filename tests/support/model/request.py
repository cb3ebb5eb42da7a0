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
        """The tools on offer. A harness offers none for its side jobs, such as making up a title."""
        return {
            tool["name"]
            for entry in self.body.get("tools") or []
            for tool in entry.get("functionDeclarations") or entry.get("tools") or [entry]
            if "name" in tool
        }

    def namespace(self, tool: str) -> str | None:
        """The group that a tool was offered in. OpenAI's calls have to name it."""
        for entry in self.body.get("tools") or []:
            if any(member.get("name") == tool for member in entry.get("tools") or []):
                return entry["name"]
        return None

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
