"""What a message in a transcript means, for both the live session and history.

Gemini writes all that the model is sent as messages of the user or the model, also what neither has said.
"""

import re

from msgspec import structs

from callboard.core.model import Task
from callboard.harnesses.js_json import Row, text_in
from callboard.harnesses.step_writer import tasks_in

REFERENCES = "--- Content from referenced files ---"

_CONTEXT = "<session_context>"
_NOT_TYPED = re.compile(
    r"<session_context>|<state_snapshot>|<hook_context>|\[System: You previously "
    r"|Here is (?:the|a summary of changes in the) user's editor context"
    r"|(?:System: )?Please continue\.\Z"
)
_ADDED = re.compile(rf"{REFERENCES}|<hook_context>|\[System: You previously ")
_NOT_SAID = (
    "Got it. Thanks for the additional context!",
    "[The previous response was interrupted before it completed.]",
)
_OWN_COMMAND = re.compile(
    r"I ran the following shell command:\n```sh\n(?P<command>.*?)\n```\n\n"
    r"This produced the following result:\n```\n(?P<output>.*)\n```",
    re.DOTALL,
)
# The task tracker writes a task's type and id around its title.
_TRACKED = re.compile(r" *(?:epic|task|bug): (?P<title>.*) \(\w+\)", re.DOTALL)


def typed(row: Row) -> str:
    """The prompt in a message of the user's, if it is one."""
    text = (text_in(row.get("displayContent")) or text_in(row.get("content"))).strip()
    if _NOT_TYPED.match(text) or _is_summary(text) or _OWN_COMMAND.fullmatch(text):
        return ""
    return _ADDED.split(text, maxsplit=1)[0].strip()


def said(row: Row) -> str:
    """The words in a message of the model's."""
    text = text_in(row.get("content"))
    return "" if text in _NOT_SAID else text


def own_command(row: Row) -> tuple[str, str] | None:
    """What the user ran in shell mode, and its output."""
    found = _OWN_COMMAND.fullmatch(text_in(row.get("content")))
    return (found["command"], found["output"]) if found else None


def is_copying(row: Row, was_copying: bool) -> bool:
    """Whether this row is part of a rewrite of the history, in a transcript that has had a prompt.

    After compacting or trimming, Gemini writes the messages that it keeps again, under new ids and with the
    present time. They follow the summary or the context, and end with a patch that drops the old ones.
    """
    if "$patch" in row or "model" in row or row.get("type") in ("info", "error"):
        return False
    if was_copying or row.get("type") != "user":
        return was_copying
    text = text_in(row.get("content")).strip()
    # The context that a start or a resume writes has a fixed id, which is no UUID.
    return _is_summary(text) or (text.startswith(_CONTEXT) and "-" in str(row.get("id")))


def _is_summary(text: str) -> bool:
    return text.startswith(("<state_snapshot>", "<scratchpad>", "```")) and "</state_snapshot>" in text


def checklist(call: Row) -> list[Task] | None:
    """The whole list after a call that succeeded, if its tool keeps one."""
    match call:
        case {"name": "write_todos", "args": {"todos": list(todos)}}:
            return tasks_in(todos, "description")
        case {"resultDisplay": {"todos": list(todos)}}:
            tasks = tasks_in(todos, "description")
            return [structs.replace(task, text=_TRACKED.sub(r"\g<title>", task.text)) for task in tasks]
    return None
