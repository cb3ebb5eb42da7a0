"""The tool calls in Codex's rollouts: pairs each with its result, also inside a script of code mode."""

import contextlib
import re
import shlex
from typing import Any

import orjson

from callboard.core.work import Status
from callboard.harnesses import step_writer
from callboard.harnesses.codex import async_questions, code_mode
from callboard.harnesses.js_json import Row
from callboard.harnesses.reading import Reader
from callboard.harnesses.step_writer import string, subject, text_of, whole_file
from callboard.harnesses.steps import Step

_SHELLS = ("exec_command", "shell", "shell_command", "local_shell", "container.exec")
_STATUSES: dict[str, Status] = {"completed": "done", "declined": "declined"}
_PATCHED = re.compile(
    r"(?ms)^\*\*\* (Add|Update|Delete) File: ([^\n]+)\n(.*?)(?=^\*\*\* \w+ (?:File:|Patch)|\Z)"
)
_EXIT = re.compile(r"(?m)^(?:Process exited with code|Exit code:) (-?\d{1,9})$")
_APPLIES_PATCH = re.compile(r"\bapply_?patch\b")
# In the key of a step that was read from a script.
_SCRIPTED = ":script"
_DECLINED = re.compile("(?:aborted|rejected) by user")


class ToolCallReader(Reader):
    """The part of `CodexReader` that reads calls. In its memo:

    has_items         each command and edit has an event at its end
    scripts           the calls of scripts that have no result yet, with the cell of any that runs on
    waits             for each call of `wait`, that of its script
    """

    def take_item(self, item: Row, place: str) -> None:
        """A call or its output, as the model wrote it or was sent it."""
        kind = item["type"]
        if kind == "custom_tool_call" and item["name"] == code_mode.TOOL:
            self._take_script(string(item["call_id"]), string(item["input"]))
        elif kind == "function_call" and item["name"] == "wait" and "cell_id" in item["arguments"]:
            cell, memo = _object(item["arguments"])["cell_id"], self.notes.memo
            calls = (call for call, its_cell in memo.get("scripts", {}).items() if its_cell == cell)
            memo["waits"] = {item["call_id"]: next(calls, "")}
        elif kind == "function_call":
            self._take_call(string(item["call_id"]), item["name"], _object(item["arguments"]))
        elif kind == "custom_tool_call":
            self._take_call(string(item["call_id"]), item["name"], {"command": item["input"]})
        elif kind == "local_shell_call":
            self._take_call(string(item["call_id"]), "local_shell", item["action"])
        elif kind == "web_search_call":
            self.finish(self.call(place, "web_search", subject(item.get("action") or {})), "done")
        elif kind in ("function_call_output", "custom_tool_call_output"):
            call = self.notes.memo.get("waits", {}).get(item["call_id"], item["call_id"])
            if call in self.notes.memo.get("scripts", {}):
                self._take_script_output(call, text_of(item["output"]))
            else:
                self._take_output(self._open_steps(call), item["output"])

    def _take_call(self, key: str, tool: str, given: Row) -> None:
        command = _command(given.get("cmd") or given.get("command") or given.get("input"))
        if "*** Begin Patch" in command and (tool == "apply_patch" or _APPLIES_PATCH.search(command[:300])):
            for number, (_, path, body) in enumerate(_PATCHED.findall(command)):
                step = self.call(f"{key}:{number}", "apply_patch", path, "edit")
                self.change(step, body if body.startswith("@@") else f"@@\n{body}")
        elif tool in _SHELLS:
            self.call(key, tool, command, "command")
        elif tool not in async_questions.TOOLS and (tool != "write_stdin" or given.get("chars")):
            self.call(key, tool, command or subject(given))
            if tool == "update_plan" and "plan" in given:
                self.check(given["plan"], "step")

    def _open_steps(self, call: str) -> list[Step]:
        """A patch has one for each file."""
        return [step for key, step in self.notes.calls.items() if key == call or key.startswith(f"{call}:")]

    def _take_output(self, steps: list[Step], given: object) -> None:
        if not steps:
            return
        output = text_of(given)
        header, has_header, body = output.partition("Output:\n")
        if has_header and "Process running with session ID" in header[:300]:
            return
        found = _EXIT.search(output[:300])
        code, output = found and int(found[1]), body if found and has_header else output
        match _object(output) if output.startswith('{"output"') else None:
            case {"output": str(output), "metadata": {"exit_code": code}}:
                pass
        for step in steps:
            status: Status = "done" if code is not None or step.kind == "tool" else "failed"
            status = "declined" if _DECLINED.search(output[:300]) else status
            if step.kind == "edit":
                status = "done" if "Success." in output[:300] else "failed" if code else status
                self.finish(step, status, output, is_new=f"\nA {step.text}" in output)
            else:
                self.finish(step, status, output, code)

    # Scripts

    def _take_script(self, call: str, code: str) -> None:
        """The calls that it is sure to make are steps at once. Events give the others as they end."""
        script, memo = code_mode.parse(code), self.notes.memo
        latest = list(memo.get("scripts", {}).items())[-step_writer.MOST_OPEN_CALLS :]
        memo["scripts"] = dict(latest) | {call: None}
        is_known = script.is_written_out and not script.branches
        if not (is_known or memo.get("has_items")):
            self.call(call, code_mode.TOOL, code)
        for number, each in enumerate(script.calls):
            if is_known or each.tool == "update_plan":
                self._take_call(f"{call}{_SCRIPTED}{number}", each.tool, each.given)

    def _take_script_output(self, call: str, output: str) -> None:
        scripts = self.notes.memo["scripts"]
        if cell := code_mode.running_cell(output):
            scripts[call] = cell
            return
        if code_mode.is_aside(output):
            return
        del scripts[call]
        steps, body = self._open_steps(call), output.partition("Output:\n")[2].strip()
        if code_mode.has_stopped(output):
            # It stopped at the first of these, and never came to the others.
            has_failed = output.startswith("Script failed") and not _DECLINED.search(body[-300:])
            for step in steps:
                self.finish(step, "failed" if has_failed and step is steps[0] else "declined", body)
            return
        commands = [step for step in steps if step.kind == "command"]
        # A script prints what it likes, but most print a command's result as it is.
        result = _object(body) if len(commands) == 1 else {}
        for step in steps:
            if step.kind != "command":
                self.finish(step, "done", body, is_new=step.detail.startswith("@@\n+") and not step.removed)
            elif not self.notes.memo.get("has_items") and "session_id" not in result:
                self.finish(step, "done", string(result.get("output", body)), result.get("exit_code"))

    def _scripted(self, kind: str, name: str) -> Step | None:
        """The oldest open step of a script that an event is the end of. Their ids have nothing in common."""
        steps = (step for key, step in self.notes.calls.items() if _SCRIPTED in key and step.kind == kind)
        names = ((step, step.tool if kind == "tool" else step.path or step.text) for step in steps)
        return next((step for step, its_name in names if its_name == name[: step_writer.SUMMARY]), None)

    # Events

    def take_end(self, event: Row) -> None:
        """The event that older versions write at the end of a command or a patch."""
        if event["type"] == "exec_command_end":
            status = _STATUSES.get(event.get("status", ""), "done")
            self._take_command(string(event["call_id"]), event, status)
        else:
            status = _STATUSES.get(event.get("status", ""), "done" if event.get("success") else "failed")
            self._take_changes(string(event["call_id"]), event, status)

    def take_completed_call(self, item: Row, key: str) -> None:
        kind, status = item["type"], _STATUSES.get(item.get("status", ""), "failed")
        if kind == "CommandExecution":
            self._take_command(key, item, status)
        elif kind == "FileChange":
            self._take_changes(key, item, status)
        else:
            tool = re.sub(r"\W", "_", f"mcp__{item['server']}__{item['tool']}")
            step = self.notes.calls.get(key) or self._scripted("tool", tool)
            step = step or self.call(key, tool, subject(item.get("arguments") or {}))
            output = text_of((item.get("result") or {}).get("content"))
            self.finish(step, status, output or string((item.get("error") or {}).get("message")))

    def _take_command(self, key: str, ended: Row, status: Status) -> None:
        command = _command(ended["command"])
        step = self.notes.calls.get(key) or self._scripted("command", command)
        was_in_turn = self.notes.in_turn
        step = step or self.call(key, "exec_command", command, "command")
        # One that ran in the background can end between turns.
        self.notes.in_turn = was_in_turn
        code = None if status == "declined" else ended.get("exit_code")
        self.finish(step, status, string(ended.get("aggregated_output")), code)

    def _take_changes(self, key: str, ended: Row, status: Status) -> None:
        for number, (path, change) in enumerate(ended["changes"].items()):
            scripted = self._scripted("edit", self.absolute(path))
            its_key = scripted.key if scripted else f"{key}:{number}"
            step = self.call(its_key, "apply_patch", change.get("move_path") or path, "edit")
            sign = "-" if change["type"] == "delete" else "+"
            diff = string(change.get("unified_diff")) or whole_file(change.get("content", ""), sign)
            self.change(step, diff)
            self.finish(step, status, string(ended.get("stderr")), is_new=change["type"] == "add")


def _object(text: Any) -> Row:
    with contextlib.suppress(ValueError):
        if isinstance(found := orjson.loads(text), dict):
            return found
    return {}


def _command(given: object) -> str:
    match given:
        case [_, "-lc" | "-c", str(script)]:
            return script
        case ["apply_patch" | "applypatch", str(patch)]:
            return f"apply_patch\n{patch}"
        case [*words]:
            return shlex.join(map(str, words))
    return string(given)
