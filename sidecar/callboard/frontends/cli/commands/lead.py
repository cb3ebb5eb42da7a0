import argparse
import json
import os
import sys

from callboard.errors import Refusal
from callboard.frontends.cli.command import Run, adds_options, runs, shows
from callboard.frontends.cli.output import indented, paint, warn
from callboard.frontends.wording import ACTION_STATES, safe
from callboard.rpc.connection import Connection, ensure
from callboard.rpc.schema import Json
from callboard.system import streams


@adds_options("lead")
def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--no-wait", action="store_true", help="Return as the turn begins.")
    parser.epilog = "See also `callboard lead show`, `callboard lead interrupt` and `callboard lead clear`."


@runs("lead")
def run(run: Run) -> int:
    connection = ensure(run.home)
    which = run.some_params("project", "cwd")
    conversation = connection.call("lead/show", which | {"watch": True})
    if "text" not in run.params:
        return run.show(conversation)
    conversation = connection.call("lead", run.params)
    if run.given.no_wait:
        return run.show(conversation) if run.given.json else 0
    turn = Turn(connection, conversation, prints=not run.given.json)
    try:
        turn.follow()
    except KeyboardInterrupt:
        run.call_other("lead/interrupt", which)
        raise
    entries = list(turn.entries.values())
    if run.given.json:
        print(json.dumps(turn.conversation | {"entries": entries}, ensure_ascii=False))
    for entry in entries:
        if entry["kind"] == "notice":
            warn(entry["text"])
            return 1
    return 0


class Turn:
    """Prints a turn as it goes. On a terminal it also asks for Confirm, which any window may give first."""

    def __init__(self, connection: Connection, conversation: Json, *, prints: bool) -> None:
        self._connection, self.conversation, self._prints = connection, conversation, prints
        prompt = conversation["entries"][-1]
        self.entries: dict[int, Json] = {prompt["id"]: prompt}
        self._is_interactive = prints and sys.stdin.isatty() and sys.stdout.isatty()
        self._asked: str | None = None
        self._in_line = False

    def follow(self) -> None:
        while self.conversation["running"]:
            self._ask()
            connection = self._connection
            if self._asked and not connection.has_more() and streams.is_typed_before(connection.socket):
                self._answer(self._asked)
            message = connection.notification()
            if message["method"] == "lead/changed":
                self._take(message["params"])
        self._write("", on_new_line=True)

    def _take(self, news: Json) -> None:
        if (
            news["project"] == self.conversation["project"]
            and news["revision"] > self.conversation["revision"]
        ):
            self.conversation = news
            for entry in news["entries"]:
                self._print(entry, self.entries.get(entry["id"]))
                self.entries[entry["id"]] = entry

    def _print(self, entry: Json, before: Json | None) -> None:
        if entry["kind"] == "reply":
            self._write(safe(entry["text"][len(before["text"]) if before else 0 :]), on_new_line=not before)
        elif before and entry["state"] != "running":
            self._write(_outcome(entry) + "\n", on_new_line=True)
        elif not before and entry["kind"] != "notice":
            self._write(_worded(entry) + "\n", on_new_line=True)

    def _ask(self) -> None:
        """Of several, the one that was printed last."""
        pending = [entry for entry in self.entries.values() if entry["state"] == "pending"]
        key = pending[-1]["key"] if pending and self._is_interactive else None
        if key and key != self._asked:
            # What was typed before the question is no answer to it.
            streams.drop_typed()
            self._write(f"Run {safe(pending[-1]['text'])}? [y/N] ", on_new_line=True)
        self._asked = key

    def _answer(self, key: str) -> None:
        is_yes = os.read(sys.stdin.fileno(), 1024).strip().lower() in (b"y", b"yes")
        self._in_line = False
        try:
            self._connection.call("answer", {"key": key, "choice": ["confirm" if is_yes else "decline"]})
        except Refusal as refusal:
            if refusal.code != "stale_ask":
                raise

    def _write(self, text: str, *, on_new_line: bool) -> None:
        if self._prints and (text := "\n" * (on_new_line and self._in_line) + text):
            print(text, end="", flush=True)
            self._in_line = not text.endswith("\n")


@shows("lead/show", "lead")
def show_conversation(result: Json) -> str:
    lines = [*map(_worded, result["entries"]), *[paint("(The turn goes on.)", "dim")] * result["running"]]
    return "\n".join(lines).strip() or 'Nothing has been said yet. Try `callboard lead "What is stuck?"`.'


def _worded(said: Json) -> str:
    text = safe(said["text"])
    match said["kind"]:
        case "prompt":
            return "\n" + paint("\n".join(f"> {line}" for line in text.splitlines()), "bold")
        case "read":
            return paint(f"· {text}", "dim")
        case "notice":
            return paint(text, "yellow")
        case "action":
            how = [f"    callboard answer {said['key']} --choice confirm   (or decline)"]
            lines = [_outcome(said), *indented(safe(said["detail"]), 4)]
            return "\n".join(lines + how * (said["state"] == "pending"))
    return text


def _outcome(action: Json) -> str:
    words, colour = ACTION_STATES[action["state"]]
    error = f". {action['error']}" if action["error"] else ""
    return f"{paint(words, colour)}: {safe(action['text'] + error)}"
