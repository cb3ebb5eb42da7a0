"""Picks the reply. The newest `do WORD [ARGUMENT]` in a prompt names it; the argument ends with the line.

    do text             HELLO, as for a prompt with no `do` in it
    do say TEXT         TEXT
    do hold [NAME]      HELLO, once the test calls `model.release()`
    do shell NAME       runs `touch NAME`, which needs permission
    do test             runs `make test`, which needs permission; Claude Code only
    do pair A B         two of those in one message
    do edit NAME        writes "hello" to the file NAME in the project
    do ask              one question: Which database? Postgres, SQLite
    do form             that, and a multi-select one: Which extras? Auth, Cache, Logs
    do plan             offers PLAN; the harness has to be in its plan mode
    do todo             a checklist: Add cache, Test cache
    do agent NAME       a subagent whose prompt is `do shell NAME`
    do agents A B       two subagents, whose prompts are `do hold A` and `do hold B`
    do background NAME  a background command that runs until the file NAME exists
    do error, do overload, do auth, do limit
                        the API fails, every time that the harness tries. Gemini and OpenCode keep
                        retrying an overload, and OpenCode waits for a limit to end

When a word's replies are used up, as after a tool's result, the reply is DONE.
"""

import re
import shlex
from collections.abc import Callable, Sequence
from typing import Any

from support.model import side_jobs
from support.model.reply import Call, Failure, Reply
from support.model.request import Request

HELLO = "Hello from the scripted model."
DONE = "Done."
PLAN = "# Plan\n\n1. Add the cache\n2. Test it"

Steps = Sequence[Reply | Failure]
Word = Callable[[Request, str], Steps]


class Unsupported(Exception):
    """The harness offered nothing that a word could use."""


def choose(request: Request, words: dict[str, Word]) -> Reply | Failure:
    if not request.tools:
        return side_jobs.reply(request)
    word, argument, step = request.order(words)
    try:
        steps = words[word](request, argument)
    except Unsupported as reason:
        # Said on the agent's screen, where whoever reads the failed test will look.
        steps = [Reply(f"The scripted model can't {word} here: {reason}")]
    reply = steps[step] if step < len(steps) else Reply(DONE)
    if "complete_task" in request.tools and isinstance(reply, Reply) and not reply.calls:
        # A Gemini subagent that just stops talking counts as failed.
        return Reply(calls=(Call("complete_task", {"result": {"response": reply.text}}),), hold=reply.hold)
    return reply


def _offered(request: Request, **inputs: dict[str, Any]) -> Call:
    """A call to whichever of these tools the harness has."""
    for tool, arguments in inputs.items():
        if tool in request.tools:
            return Call(tool, arguments)
    raise Unsupported(f"the harness offers none of {', '.join(inputs)}")


def _calls(*calls: Call) -> Steps:
    return [Reply(calls=calls)]


def _touch(request: Request, name: str) -> Call:
    command = f"touch {shlex.quote(name or 'made.txt')}"
    common = {"command": command, "description": "Create a file"}
    codex = {
        "cmd": command,
        "sandbox_permissions": "require_escalated",
        "justification": "Create a file?",
        "prefix_rule": ["touch"],
    }
    return _offered(request, Bash=common, exec_command=codex, run_shell_command=common, bash=common)


def _background(request: Request, name: str) -> Steps:
    # With a time limit, so that a failed test leaves nothing running for good.
    loop = f"until [ -e {shlex.quote(name or 'finished')} ]; do sleep 0.1; done"
    common = {"command": f"timeout 300 sh -c {shlex.quote(loop)}", "description": "Wait for a file"}
    return _calls(
        _offered(
            request,
            Bash=common | {"run_in_background": True},
            exec_command={"cmd": common["command"], "yield_time_ms": 250},
            run_shell_command=common | {"is_background": True},
        )
    )


def _edit(request: Request, name: str) -> Steps:
    name = name or "new.txt"
    patch = f"*** Begin Patch\n*** Add File: {name}\n+hello\n*** End Patch"
    return _calls(
        _offered(
            request,
            Write={"file_path": name, "content": "hello\n"},
            write_file={"file_path": name, "content": "hello\n"},
            write={"filePath": name, "content": "hello\n"},
            apply_patch={"input": patch},
            # Codex takes this command as an edit, and never hands it to a shell.
            exec_command={"cmd": f"apply_patch <<'EOF'\n{patch}\nEOF"},
        )
    )


DATABASE = ("Which database?", "Database", ("Postgres", "SQLite"), False)
EXTRAS = ("Which extras?", "Extras", ("Auth", "Cache", "Logs"), True)


def _ask(request: Request, *questions: tuple[str, str, tuple[str, ...], bool]) -> Steps:
    claude, codex, gemini, opencode = [], [], [], []
    for text, header, labels, several in questions:
        options = [{"label": label, "description": f"Use {label}"} for label in labels]
        common = {"question": text, "header": header, "options": options}
        claude.append(common | {"multiSelect": several})
        codex.append(common | {"id": header.lower()})  # It has no multi-select.
        gemini.append(common | {"type": "choice", "multiSelect": several})
        opencode.append(common | {"multiple": several})
    return _calls(
        _offered(
            request,
            AskUserQuestion={"questions": claude},
            request_user_input={"questions": codex},
            request_user_input_async={
                "questions": [{"title": text, "options": labels} for text, _, labels, _ in questions]
            },
            ask_user={"questions": gemini},
            question={"questions": opencode},
        )
    )


def _plan(request: Request, _: str) -> Steps:
    if request.api == "openai":
        return [Reply(f"<proposed_plan>\n{PLAN}\n</proposed_plan>")]
    # The others want the plan in a file. Gemini knows where; the rest name a path, in plan mode only.
    paths = ["plan.md"] if request.api == "gemini" else re.findall(r"/[^\s`]+/plans/[\w-]+\.md", request.text)
    if not paths:
        raise Unsupported("the harness names no plan file, so it is not in plan mode")
    path = paths[-1]
    content = {"file_path": path, "content": PLAN}
    write = _offered(request, Write=content, write_file=content, write={"filePath": path, "content": PLAN})
    leave = _offered(request, ExitPlanMode={}, exit_plan_mode={"plan_filename": "plan.md"}, plan_exit={})
    return [*_calls(write), *_calls(leave)]


def _todo(request: Request, _: str) -> Steps:
    items = {"Add cache": "in_progress", "Test cache": "pending"}
    if "TaskCreate" in request.tools:
        create = [Call("TaskCreate", {"subject": item, "description": item}) for item in items]
        return [*_calls(*create), *_calls(Call("TaskUpdate", {"taskId": "1", "status": "in_progress"}))]
    if "tracker_create_task" in request.tools:
        create = [
            Call("tracker_create_task", {"title": item, "description": item, "type": "task"})
            for item in items
        ]
        made = re.findall(r"Created task (\w+): Add cache", request.text) or [""]
        return [
            *_calls(*create),
            *_calls(Call("tracker_update_task", {"id": made[-1], "status": "in_progress"})),
        ]

    def rows(key: str, **more: str) -> list[dict[str, str]]:
        return [{key: item, "status": status, **more} for item, status in items.items()]

    return _calls(
        _offered(
            request,
            update_plan={"plan": rows("step")},
            write_todos={"todos": rows("description")},
            todowrite={"todos": rows("content", priority="high")},
        )
    )


def _subagent(request: Request, name: str, prompt: str) -> Call:
    common = {"description": f"Subtask {name}", "prompt": prompt}
    codex = {"message": prompt}
    if "task_name" in request.declaration("spawn_agent").get("parameters", {}).get("properties", {}):
        codex["task_name"] = re.sub(r"\W", "_", f"task_{name.lower()}")
    return _offered(
        request,
        Agent=common | {"subagent_type": "general-purpose", "run_in_background": True},
        spawn_agent=codex,
        invoke_agent={"agent_name": "generalist", "prompt": prompt},
        task=common | {"subagent_type": "general"},
    )


WORDS: dict[str, Word] = {
    "test": lambda request, _: _calls(_offered(request, Bash={"command": "make test"})),
    "text": lambda request, _: [Reply(HELLO)],
    "say": lambda request, text: [Reply(text or HELLO)],
    "hold": lambda request, name: [Reply(HELLO, hold=name)],
    "shell": lambda request, name: _calls(_touch(request, name)),
    "pair": lambda request, names: _calls(*(_touch(request, name) for name in (names or "a b").split())),
    "edit": _edit,
    "ask": lambda request, _: _ask(request, DATABASE),
    "form": lambda request, _: _ask(request, DATABASE, EXTRAS),
    "plan": _plan,
    "todo": _todo,
    "agent": lambda request, name: _calls(_subagent(request, name, f"do shell {name}")),
    "agents": lambda request, names: _calls(
        *(_subagent(request, name, f"do hold {name}") for name in (names or "a b").split())
    ),
    "background": _background,
    "error": lambda request, _: [Failure("error")],
    "overload": lambda request, _: [Failure("overload")],
    "auth": lambda request, _: [Failure("auth")],
    "limit": lambda request, _: [Failure("limit")],
}
