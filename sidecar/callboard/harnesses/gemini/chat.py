"""What a conversation's transcript says. A row is written again, under the same id, whenever it changes."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

from callboard.core.model import Task
from callboard.harnesses.gemini import records
from callboard.harnesses.js_json import Row, text_in, time_of
from callboard.harnesses.tail import Tail

Outcome = Literal["done", "error", "cancelled"]

_FINISHED = ("success", "error", "cancelled")
_UNCOUNTED = "update_topic"
_IN_BACKGROUND = re.compile(r"background \(PID: (\d{1,9})\)|background\. PID: (\d{1,9})")


@dataclass(frozen=True, slots=True)
class Call:
    tool: str
    given: dict[str, Any]
    # How many calls of the same reply come after it, as its dialogs count them.
    followed_by: int = 0


@dataclass(slots=True)
class Chat:
    id: str
    tail: Tail

    title: str = ""
    request: str = ""
    requested_at: float = 0
    last_words: str = ""
    # How the latest turn ended, if nothing follows.
    outcome: Outcome | None = None
    error: str = ""
    model: str | None = None
    context_tokens: int | None = None
    checklist: list[Task] = field(default_factory=list)
    # The calls that have no result yet, by id, and the commands that were left running, by pid.
    calls: dict[str, Call] = field(default_factory=dict)
    commands: dict[int, str] = field(default_factory=dict)
    is_copying: bool = False

    def take(self, rows: list[Row]) -> None:
        for row in rows:
            self.is_copying = bool(self.request) and records.is_copying(row, self.is_copying)
            match row:
                case {"type": _} if self.is_copying:
                    pass
                case {"type": "user"} if prompt := records.typed(row):
                    self.request, self.requested_at, self.outcome, self.calls = prompt, time_of(row), None, {}
                case {"type": "gemini"}:
                    self._take_reply(row)
                case {"type": "error"}:
                    self.outcome, self.error, self.calls = "error", text_in(row.get("content")), {}
                case {"type": "info", "content": "Request cancelled."}:
                    self.outcome, self.calls = "cancelled", {}
                case {"$set": {"summary": str(summary)}}:
                    self.title = summary

    def _take_reply(self, row: Row) -> None:
        calls = row.get("toolCalls")
        words = records.said(row)
        if not (words or "model" in row):
            return
        self.last_words, self.outcome = words or self.last_words, "done" if words and not calls else None
        match row:
            case {"model": str(model), "tokens": {"total": int(used)}}:
                self.model, self.context_tokens = model, used
        calls = [call for call in calls if isinstance(call, dict)] if isinstance(calls, list) else []
        for number, call in enumerate(calls, 1):
            match call:
                case {"id": str(call_id), "name": str(tool), "args": dict(given), "status": status}:
                    if status not in _FINISHED:
                        followed_by = sum(each.get("name") != _UNCOUNTED for each in calls[number:])
                        self.calls[call_id] = Call(tool, given, followed_by)
                        continue
                    self.calls.pop(call_id, None)
                    if status == "success":
                        self._take_result(call)

    def _take_result(self, call: Row) -> None:
        if (checklist := records.checklist(call)) is not None:
            self.checklist = checklist
        match call:
            case {"name": "run_shell_command", "args": {"command": str(command)}}:
                if found := _IN_BACKGROUND.search(str(call.get("result"))):
                    self.commands[int(found[1] or found[2])] = command
