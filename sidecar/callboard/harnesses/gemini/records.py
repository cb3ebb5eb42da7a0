"""What a message in a transcript means, for both the live session and history."""

import re

from callboard.core.model import Task
from callboard.harnesses.js_json import Row

# The task tracker writes a task's type and id around its title.
_TRACKED = re.compile(r" *(?:epic|task|bug): (?P<title>.*) \(\w+\)", re.DOTALL)


def checklist(call: Row) -> list[Task] | None:
    """The whole list after a call that succeeded, if its tool keeps one."""
    match call:
        case {"name": "write_todos", "args": {"todos": list(todos)}}:
            items = [
                (todo.get("description"), todo.get("status")) for todo in todos if isinstance(todo, dict)
            ]
        case {"resultDisplay": {"todos": list(todos)}}:
            items = [
                (_TRACKED.sub(r"\g<title>", str(todo.get("description"))), todo.get("status"))
                for todo in todos
                if isinstance(todo, dict)
            ]
        case _:
            return None
    return [Task.of(number, *item) for number, item in enumerate(items, 1)]
