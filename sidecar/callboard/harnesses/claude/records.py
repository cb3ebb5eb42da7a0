"""What Claude Code's messages and tool calls mean, whether a hook or its transcript tells of them."""

import re

from msgspec import structs

from callboard.core.model import Task
from callboard.harnesses.js_json import Row
from callboard.harnesses.step_writer import tasks_in

_TAGS = (
    r"task-notification|teammate-message|cross-session-message|channel source"
    r"|local-command-\w+|bash-std\w+|system-reminder|ide_\w+|user-prompt-submit-hook"
)
_NOT_TYPED = re.compile(rf"(?:(?:Another Claude|A peer) session sent a message.*\n)?<(?:{_TAGS})[ >=]")
# An editor's context and the harness's notes can share one text with the prompt.
_PREFACE = re.compile(r"(?s)(?:\s*<(ide_\w+|system-reminder)>.*?</\1>)+\s*")
_PASTE = re.compile(r"</?pasted_content[^>]*>")

TOKENS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
CHECKLIST_TOOLS = ("TodoWrite", "TaskCreate", "TaskUpdate")


def typed_part(text: str) -> str:
    """What a person typed, without what Claude Code sends in the user's name."""
    if "<" not in text:
        return text
    if preface := _PREFACE.match(text):
        text = text[preface.end() :]
    return "" if _NOT_TYPED.match(text) else _PASTE.sub("", text)


def checklist_after(checklist: list[Task], given: Row, result: object) -> list[Task]:
    """The checklist once one of CHECKLIST_TOOLS has run."""
    tasks = {task.id: task for task in checklist}
    match given, result:
        case {"todos": [*todos]}, _:
            return tasks_in(todos, "content")
        case _, {"task": {"id": task_id, "subject": text}}:
            tasks[str(task_id)] = Task.of(task_id, text, "pending")
        case {"taskId": task_id, "status": "deleted"}, _:
            tasks.pop(str(task_id), None)
        case {"taskId": task_id}, _ if old := tasks.get(str(task_id)):
            new = Task.of(task_id, given.get("subject", old.text), given.get("status"))
            tasks[old.id] = new if "status" in given else structs.replace(new, status=old.status)
    return list(tasks.values())
