"""One person with one real agent. What happened is judged by its files and by what its model was sent."""

import contextlib
import random
import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from support.board import Board
from support.clients import Feed, RpcError
from support.model import Model

Json = dict[str, Any]

# In seconds.
TASK_TIMEOUT = 240
GLANCE = 0.3
# A call that a kill cut off never arrived, if the agent rests this long with no trace of it.
NO_TRACE_AFTER = 10
# The refusals that a pause explains. The person tries again.
PASSING = ("stale_ask", "not_reading", "dialog_moved", "busy", "not_ready", "dialog_open")
DATABASES = ("Postgres", "SQLite")


class Fault(Exception):
    """Callboard broke a promise."""


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)
    lock: threading.Lock = field(default_factory=threading.Lock)

    def count(self, name: str) -> None:
        with self.lock:
            self.counts[name] += 1

    def fault(self, text: str) -> None:
        with self.lock:
            self.faults.append(text)
            print(f"FAULT: {text}", flush=True)


@dataclass
class Task:
    # Each has a word that no other prompt has.
    prompts: list[str]
    # What it will ask about, and the choice for each: a file's name, or the question.
    decisions: dict[str, str] = field(default_factory=dict)
    # The requests that the model had before it.
    since: int = 0
    tried: set[str] = field(default_factory=set)
    confirmed: set[str] = field(default_factory=set)


class User:
    def __init__(
        self,
        board: Board,
        model: Model,
        session: str,
        pid: int,
        folder: Path,
        chance: random.Random,
        tally: Tally,
    ) -> None:
        self.session, self.pid, self.is_calling = session, pid, False
        self._board, self._model, self._folder, self._chance, self._tally = (
            board,
            model,
            folder,
            chance,
            tally,
        )
        self._feed: Feed | None = None
        self._keys: set[str] = set()
        self._words = 0

    def work_until(self, ends_at: float) -> None:
        task = Task([])
        try:
            while time.monotonic() < ends_at:
                self._carry_out(task := self._next_task())
                self._tally.count("tasks")
        except Fault as fault:
            self._tally.fault(f"{self._folder.name}, at {task}: {fault}{self._board.describe(self.session)}")

    def _next_task(self) -> Task:
        self._words += 1
        one, two, chance = (
            f"{self._folder.name}x{self._words}a",
            f"{self._folder.name}x{self._words}b",
            self._chance,
        )
        verdict = chance.choice(["allow", "allow", "deny"])
        return chance.choice(
            [
                Task([f"do say {one}", f"do say {two}"]),
                Task([f"do shell {one}"], {one: verdict}),
                Task([f"do shell {one}", f"do say {two}"], {one: "allow"}),
                Task([f"do pair {one} {two}"], {one: "allow", two: verdict}),
                Task([f"do edit {one}"], {one: verdict}),
                Task([f"do ask {one}"], {"Which database?": chance.choice("12")}),
            ]
        )

    def _carry_out(self, task: Task) -> None:
        task.since, give_up_at = len(self._model.requests), time.monotonic() + TASK_TIMEOUT
        for prompt in task.prompts:
            self._send(task, prompt, give_up_at)
        while not self._is_over(task, row := self._glance(task, give_up_at)):
            if row["unsent"]:
                self._send_again(task, give_up_at)
            for ask in self._open_asks():
                self._answer(task, ask)
        self._judge(task)

    # Calls

    def _call(self, verb: str, **params: object) -> Json | None:
        """None if the sidecar was killed before it replied."""
        try:
            self._feed = self._feed or Feed(self._board.socket_path)
            self._feed.socket.settimeout(TASK_TIMEOUT)
            self.is_calling = verb in ("send", "answer")
            return self._feed.call(verb, **params)
        except OSError:
            self._feed = None
            return None
        finally:
            self.is_calling = False

    def _glance(self, task: Task, give_up_at: float) -> Json:
        """The session's row, once every ask that the feed has told of is accounted for."""
        while time.monotonic() < give_up_at:
            time.sleep(GLANCE)
            if self._call("version") and self._feed:
                events, self._feed.events = self._feed.events, self._feed.events[-1:]
                for ask in (
                    ask for event in events for ask in event.get("asks") or [event.get("ask")] if ask
                ):
                    if ask["sessionId"] == self.session and ask["key"] not in self._keys:
                        self._keys.add(ask["key"])
                        self._subject(task, ask)
                        self._tally.count("asks")
                return self._feed.sessions[self.session]
        raise Fault("The task never ended: an ask was missed, or a prompt was lost.")

    def _open_asks(self) -> list[Json]:
        asks = self._feed.asks.values() if self._feed else []
        return [ask for ask in asks if ask["sessionId"] == self.session and not ask["answering"]][:1]

    def _send(self, task: Task, prompt: str, give_up_at: float) -> None:
        while True:
            self._glance(task, give_up_at)
            try:
                result = self._call("send", session=self.session, text=prompt, queue=True)
            except RpcError as refusal:
                self._note_refusal("prompts", refusal)
                continue
            self._tally.count(f"prompts {result['delivery'] if result else 'cut off by a kill'}")
            if result or self._has_trace(task, prompt, give_up_at):
                return
            self._tally.count("prompts that never reached the sidecar")

    def _has_trace(self, task: Task, prompt: str, give_up_at: float) -> bool:
        """A prompt that was typed counts, so that one which was then lost is not sent again."""
        until = time.monotonic() + NO_TRACE_AFTER
        while time.monotonic() < until:
            row = self._glance(task, give_up_at)
            screen = self._call("text", session=self.session) or {"text": ""}
            if (
                prompt in [*row["queued"], *row["unsent"]]
                or prompt in screen["text"]
                or self._arrivals(task, prompt)
            ):
                return True
        return False

    def _send_again(self, task: Task, give_up_at: float) -> None:
        for prompt in (self._call("unqueue", session=self.session) or {"prompts": []})["prompts"]:
            self._tally.count("prompts kept unsent")
            if self._arrivals(task, prompt):
                raise Fault(f"{prompt!r} arrived, and was kept as unsent.")
            self._send(task, prompt, give_up_at)

    def _answer(self, task: Task, ask: Json) -> None:
        subject = next((each for each in task.decisions if each in ask["text"] + ask["detail"]), None)
        if subject is None or subject in task.confirmed:
            return
        task.tried.add(subject)
        try:
            result = self._call("answer", key=ask["key"], choice=[task.decisions[subject]])
        except RpcError as refusal:
            self._note_refusal("answers", refusal)
            return
        self._tally.count(f"answers {result['delivery'] if result else 'cut off by a kill'}")
        if result and result["delivery"] == "confirmed":
            task.confirmed.add(subject)

    def _note_refusal(self, what: str, refusal: RpcError) -> None:
        if refusal.code not in PASSING:
            raise Fault(f"It was refused: {refusal}")
        self._tally.count(f"{what} refused as {refusal.code}")

    # Judging

    def _subject(self, task: Task, ask: Json) -> str:
        found = [each for each in task.decisions if each in ask["text"] + ask["detail"]]
        if len(found) != 1 or ask["kind"] not in ("permission", "question") or found[0] in task.confirmed:
            raise Fault(f"A false ask: {ask}")
        return found[0]

    def _arrivals(self, task: Task, prompt: str) -> int:
        """How often the prompt stands in the conversation that the model was sent."""
        requests = self._model.requests[task.since :]
        return max((sum(each.count(prompt) for each in request.prompts) for request in requests), default=0)

    def _is_over(self, task: Task, row: Json) -> bool:
        was_denied = any(task.decisions[each] == "deny" for each in task.tried)
        is_at_rest = row["state"] == "idle" and not row["queued"] and not row["unsent"]
        if not (is_at_rest and (was_denied or task.tried == set(task.decisions))):
            return False
        return all(self._arrivals(task, prompt) for prompt in task.prompts)

    def _judge(self, task: Task) -> None:
        for prompt in task.prompts:
            if (count := self._arrivals(task, prompt)) != 1:
                raise Fault(f"{prompt!r} arrived {count} times.")
        was_denied = any(task.decisions[each] == "deny" for each in task.tried)
        for subject, choice in task.decisions.items():
            is_made = (self._folder / subject).exists()
            if choice.isdigit():
                self._judge_reply(task, DATABASES[int(choice) - 1])
            elif is_made and not (choice == "allow" and subject in task.tried):
                raise Fault(f"{subject} was made, and nobody allowed it.")
            # A denial ends the turn, also for a call that was allowed and had not run yet.
            elif not is_made and not was_denied:
                raise Fault(f"{subject} was allowed, and not made.")

    def _judge_reply(self, task: Task, chosen: str) -> None:
        ours = [request for request in self._model.requests[task.since :] if task.prompts[0] in request.text]
        # A question that doesn't end the turn is answered by a message, and any other by the tool's result.
        told = [ours[-1].prompts[-1], *ours[-1].results[-1:]]
        with contextlib.suppress(StopIteration):
            reply = next(text for text in told if any(name in text for name in DATABASES))
            if [name for name in DATABASES if name in reply] == [chosen]:
                return
        raise Fault(f"{chosen} was chosen, and the model was told: {told}")
