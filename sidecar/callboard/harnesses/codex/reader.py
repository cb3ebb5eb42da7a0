"""Codex's rollouts, and its list of titles.

Most things are written twice: as what the model was sent, and as an event for the screen. The events are
cleaner and know more, but older versions have few of them, and the oldest none.
"""

import contextlib
import re
import shlex
from pathlib import PurePath
from typing import Any

import orjson

from callboard.core.text import counted
from callboard.core.work import Status
from callboard.harnesses import step_writer
from callboard.harnesses.codex import async_questions, code_mode, lineage
from callboard.harnesses.js_json import Row
from callboard.harnesses.reading import Reader
from callboard.harnesses.step_writer import amount, count, string, subject, text_of, whole_file
from callboard.harnesses.steps import Step, Window

_TITLES = "session_index.jsonl"
_SHELLS = ("exec_command", "shell", "shell_command", "local_shell", "container.exec")
_ITEMS = ("message", "reasoning", "function_call", "function_call_output", "local_shell_call")
_STATUSES: dict[str, Status] = {"completed": "done", "declined": "declined"}
_NOT_TYPED = re.compile(r"(?s)\s*(?:<([\w ]+)>.*</\1>\s*\Z|# AGENTS\.md instructions|</?image\b)")
_PATCHED = re.compile(
    r"(?ms)^\*\*\* (Add|Update|Delete) File: ([^\n]+)\n(.*?)(?=^\*\*\* \w+ (?:File:|Patch)|\Z)"
)
_EXIT = re.compile(r"(?m)^(?:Process exited with code|Exit code:) (-?\d{1,9})$")
_APPLIES_PATCH = re.compile(r"\bapply_?patch\b")
# The editor extension and the app put open tabs, selections and attached files before this.
_REQUEST = "## My request for Codex:"
_QUIET: tuple[str, ...] = ("world_state", "inter_agent_communication", "inter_agent_communication_metadata")
_QUIET += ("security_risk_score", "realtime_item", "dynamic_tools_updated")
# In the key of a step that was read from a script.
_SCRIPTED = ":script"
_DECLINED = re.compile("(?:aborted|rejected) by user")


class CodexReader(Reader):
    """In its memo:

    user, assistant   events give this role's messages
    unpaired          the role and key of a message whose event may follow
    has_records       usage comes in records of its own
    used              the running total at the last count of tokens
    turn              the id of the turn
    origin            the conversation that this one was forked from, through any number of forks
    first_ordinal     a subagent's rows before this one are a copy of its parent's
    has_items         each command and edit has an event at its end
    scripts           the calls of scripts that have no result yet, with the cell of any that runs on
    waits             for each call of `wait`, that of its script
    """

    folders = lineage.FOLDERS
    pattern = re.compile(
        rf"(?:archived_)?sessions/(?:.+/)?rollout-[^/]+\.jsonl(?:\.zst)?|{re.escape(_TITLES)}"
    )

    def begin(self) -> None:
        if (path := self.transcript.path).endswith(_TITLES) or self.notes.cwd:
            return
        self.identify(re.split(r"_|\.jsonl", PurePath(path).name.removeprefix("rollout-"))[0][-36:])
        if "history_base" in (header := lineage.header_of(path)):
            self.attempt(self._identify, header)
            # What a subagent was told of its parent's work is not its own.
            self.notes.bases = [] if self.notes.parent else lineage.bases_of(path, header)

    def take(self, row: Row, place: str) -> None:
        self.clock(row.get("timestamp"))
        kind, notes = row.get("type"), self.notes
        if 0 < count(row.get("ordinal")) < notes.memo.get("first_ordinal", 0):
            return
        if kind == "response_item" or kind in _ITEMS:
            self._take_item(row.get("payload", row), place)
        elif kind == "event_msg":
            self._take_event(row["payload"], place)
        elif kind == "token_usage_record":
            notes.memo["has_records"] = True
            key = string(row["payload"].get("response_id")) or f"{self.at}{place}"
            self._take_usage(key, row["payload"]["usage"])
        elif kind == "turn_context":
            notes.model = string(row["payload"].get("model")) or notes.model
            notes.cwd = notes.cwd or string(row["payload"].get("cwd"))
        elif kind == "compacted":
            self.note(place, "Compacted.")
        elif kind is None and "thread_name" in row:
            self.news.titles[string(row["id"])] = string(row["thread_name"])
        elif kind == "session_meta" or (kind is None and "id" in row):
            self._take_header(row.get("payload", row), place)
        elif kind not in _QUIET and "record_type" not in row:
            self.skip_unknown(kind)

    def _take_header(self, header: Row, place: str) -> None:
        notes = self.notes
        # A fork has its origin's header too.
        if not notes.cwd:
            self._identify(header)
        notes.memo["origin"] = string(header.get("forked_from_id") or header.get("id"))
        if (origin := string(header.get("forked_from_id"))) and not notes.parent:
            self.note(place, f"Forked from {origin}.")
            notes.is_blank = notes.in_turn = False

    def _identify(self, header: Row) -> None:
        notes = self.notes
        self.identify(header.get("id"))
        notes.cwd, notes.branch = string(header.get("cwd")), string((header.get("git") or {}).get("branch"))
        notes.memo["first_ordinal"] = count(header.get("subagent_history_start_ordinal"))
        notes.memo["has_items"] = header.get("history_mode") == "paginated"
        match header:
            case {"source": {"subagent": {"thread_spawn": {"parent_thread_id": parent}}}}:
                self.identify(notes.conversation, parent)
            case {"source": {"subagent": _}}:
                self.identify(notes.conversation, header.get("parent_thread_id") or "unknown")

    # What the model was sent

    def _take_item(self, item: Row, place: str) -> None:
        kind = item["type"]
        if kind == "message":
            self._take_message(item, place)
        elif kind == "custom_tool_call" and item["name"] == code_mode.TOOL:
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

    def _take_message(self, item: Row, place: str) -> None:
        role, notes = item["role"], self.notes
        if role not in ("user", "assistant") or notes.memo.get(role):
            return
        parts = item["content"] if isinstance(item["content"], list) else [{"text": item["content"]}]
        if role == "assistant":
            self.reply(place, text_of(parts))
            notes.in_turn = notes.in_turn and "turn" in notes.memo
        elif text := text_of([part for part in parts if _is_typed(string(part.get("text")))]):
            self.prompt(place, _as_asked(text))
        else:
            folder = re.search("<cwd>(.*?)</cwd>", text_of(parts))
            notes.cwd = notes.cwd or (folder[1] if folder else "")
            return
        notes.memo["unpaired"] = [role, place]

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

    def _take_event(self, event: Row, place: str) -> None:
        kind, notes = event["type"], self.notes
        if kind == "item_completed":
            self._take_completed(event["item"], place)
        elif kind == "exec_command_end":
            status = _STATUSES.get(event.get("status", ""), "done")
            self._take_command(string(event["call_id"]), event, status)
        elif kind == "patch_apply_end":
            status = _STATUSES.get(event.get("status", ""), "done" if event.get("success") else "failed")
            self._take_changes(string(event["call_id"]), event, status)
        elif kind == "thread_rolled_back":
            self.note(place, f"Went back by {counted(count(event.get('num_turns')), 'turn')}.")
        elif kind == "token_count":
            self._take_count(event)
        elif kind == "user_message":
            self.prompt(self._paired("user", place), _as_asked(string(event["message"])))
            for path in event.get("local_images") or []:
                self.attach(path, is_image=True)
        elif kind == "agent_message":
            self.reply(self._paired("assistant", place), string(event["message"]))
            notes.in_turn = notes.in_turn and "turn" in notes.memo
        elif kind == "task_started":
            notes.memo["turn"], notes.in_turn = string(event.get("turn_id")), True
        elif kind == "task_complete":
            notes.in_turn = False
            if error := event.get("error"):
                self.error(place, string(error["message"]))
        elif kind == "turn_aborted":
            self.interrupted(place)
        elif kind == "thread_name_updated":
            notes.title = string(event.get("thread_name"))

    def _paired(self, role: str, place: str) -> str:
        """The key for a message's event: that of the message, if it came first."""
        self.notes.memo[role] = True
        earlier, key = self.notes.memo.pop("unpaired", (None, place))
        return str(key) if earlier == role else place

    def _take_completed(self, item: Row, place: str) -> None:
        kind, key = item["type"], string(item.get("id")) or place
        status = _STATUSES.get(item.get("status", ""), "failed")
        if kind == "UserMessage":
            self.prompt(self._paired("user", place), _as_asked(text_of(item["content"])))
            images = (part for part in item["content"] if part["type"] in ("local_image", "image"))
            for number, image in enumerate(images, 1):
                self.attach(image.get("path"), f"Image {number}", is_image=True)
        elif kind == "AgentMessage":
            self.reply(self._paired("assistant", place), text_of(item["content"]))
        elif kind == "Plan":
            self.plan(self._paired("assistant", place), string(item["text"]))
        elif kind == "CommandExecution":
            self._take_command(key, item, status)
        elif kind == "FileChange":
            self._take_changes(key, item, status)
        elif kind == "McpToolCall":
            tool = re.sub(r"\W", "_", f"mcp__{item['server']}__{item['tool']}")
            step = self.notes.calls.get(key) or self._scripted("tool", tool)
            step = step or self.call(key, tool, subject(item.get("arguments") or {}))
            output = text_of((item.get("result") or {}).get("content"))
            self.finish(step, status, output or string((item.get("error") or {}).get("message")))
        elif kind == "ImageGeneration" and (path := string(item.get("saved_path"))):
            self.made(key, "image", PurePath(path).name, path=path)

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

    def _take_count(self, event: Row) -> None:
        memo = self.notes.memo
        if (info := event.get("info")) and not memo.get("has_records"):
            # The same count is repeated whenever the rate limits change.
            used, before = info["total_token_usage"], memo.get("used", {})
            if used != before:
                grown = {name: count(value) - count(before.get(name)) for name, value in used.items()}
                # A fork repeats its origin's counts under new times.
                owner = memo.get("turn") or memo.get("origin") or self.notes.conversation
                key = f"{owner}:{used.get('total_tokens', used)}"
                memo["used"] = used
                self._take_usage(key, info.get("last_token_usage") or grown)
        limits = event.get("rate_limits") or {}
        for slot in ("primary", "secondary"):
            if window := limits.get(slot):
                name = f"{limits.get('limit_id') or 'codex'} {slot}"
                later = amount(window.get("resets_in_seconds"))
                resets_at = amount(window.get("resets_at")) or (later and self.at + later)
                minutes = count(window.get("window_minutes")) or None
                percent = amount(window["used_percent"])
                self.news.windows[name] = Window(name, self.at, percent, minutes, resets_at or None)

    def _take_usage(self, key: str, usage: Row) -> None:
        read, written = count(usage.get("cached_input_tokens")), count(usage.get("cache_write_input_tokens"))
        fresh = count(usage.get("input_tokens")) - read - written
        self.spend(key, fresh, count(usage.get("output_tokens")), read, written)


def _object(text: Any) -> Row:
    with contextlib.suppress(ValueError):
        if isinstance(found := orjson.loads(text), dict):
            return found
    return {}


def _is_typed(text: str) -> bool:
    return not _NOT_TYPED.match(text) or bool(async_questions.replies_in(text))


def _as_asked(message: str) -> str:
    """The person's own words in it."""
    if replies := async_questions.replies_in(message):
        return "\n".join(f"{reply.question} {reply.answer}".strip() for reply in replies)
    return message.rpartition(_REQUEST)[2].strip() or message


def _command(given: object) -> str:
    match given:
        case [_, "-lc" | "-c", str(script)]:
            return script
        case ["apply_patch" | "applypatch", str(patch)]:
            return f"apply_patch\n{patch}"
        case [*words]:
            return shlex.join(map(str, words))
    return string(given)


READER = CodexReader
