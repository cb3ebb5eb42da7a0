"""One turn of a Lead: its process, its token and its time limits."""

import asyncio
import contextlib
import secrets
import shutil
from asyncio.subprocess import Process
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from callboard import config
from callboard.core.text import one_line
from callboard.harnesses.headless import Headless, Order, Over, Said
from callboard.lead import briefing
from callboard.lead.conversation_log import ConversationLog, LeadEntry
from callboard.projects.saved_projects import Project
from callboard.sessions.lifetime import token_hash
from callboard.sessions.provenance import LEAD_PREFIX, LEAD_TURNS, NO_SESSION, LeadTurn
from callboard.sessions.tasks import in_background
from callboard.system import children, marks, scripts, supervisor
from callboard.system.home import Home

LONGEST_LINE = 64 << 20
# In seconds.
EXIT_TIMEOUT = supervisor.FIRM + 2


@dataclass(frozen=True, slots=True)
class TurnSetup:
    """All that a turn runs with."""

    project: Project
    lead_id: str
    label: str
    command: list[str]
    driver: Headless
    limits: config.Lead
    # The person's. What the Lead starts gets this one, and not the Lead's.
    env: dict[str, str]
    # The person's too, for what the Lead starts. Its own turn gets none of them.
    usual_args: dict[str, list[str]]

    @property
    def cwd(self) -> str:
        return self.project.repositories[0]


class Turn:
    def __init__(self, home: Home, conversation_log: ConversationLog, setup: TurnSetup, text: str) -> None:
        self.conversation_log, self.setup, self._home = conversation_log, setup, home
        loop = asyncio.get_running_loop()
        # Its result is why the turn ended early, if it did.
        self.over: asyncio.Future[str | None] = loop.create_future()
        # It names no home, so that no client takes it for another Callboard's and goes on without it.
        self._token = LEAD_PREFIX + secrets.token_urlsafe(24)
        self._identity = LEAD_TURNS[token_hash(self._token)] = LeadTurn(setup.project.id)
        self._reply: LeadEntry | None = None
        self._waits = 0
        self._silence: asyncio.TimerHandle | None = None
        limit = setup.limits.turn_minutes
        self._deadline = loop.call_later(
            limit * 60, self.end, f"The turn ended at its limit of {limit:g} min."
        )
        self._restart_silence()
        prompt = briefing.prompt(conversation_log.now.entries, text)
        conversation_log.begin_turn(text)
        self._task = in_background(self._run(prompt))

    def end(self, trouble: str | None) -> None:
        """From here on it has no rights, though its process may take a moment to go."""
        if not self.over.done():
            self.over.set_result(trouble)
            self._identity.is_over = True
            self._deadline.cancel()
            self._restart_silence()

    async def gone(self) -> None:
        await asyncio.wait([self._task])

    @contextlib.contextmanager
    def waiting_for_us(self) -> Iterator[None]:
        """The time in which the Lead waits for a call of its own does not count as silence."""
        self._waits += 1
        self._restart_silence()
        try:
            yield
        finally:
            self._waits -= 1
            self._restart_silence()

    def _restart_silence(self) -> None:
        if self._silence:
            self._silence.cancel()
        if not (self._waits or self.over.done()):
            seconds = self.setup.limits.silence_seconds
            trouble = f"The turn ended after {seconds:g} s of silence."
            self._silence = asyncio.get_running_loop().call_later(seconds, self.end, trouble)

    async def _run(self, prompt: str) -> None:
        folder = self._home.state / "lead" / self.setup.lead_id
        try:
            await self._follow(await self._start(folder, prompt))
        except (OSError, ValueError) as error:
            self.end(f"{self.setup.label} could not be started: {error}.")
        finally:
            self.end("The turn ended on an error of Callboard's. Its log has more.")
            del LEAD_TURNS[token_hash(self._token)]
            shutil.rmtree(folder, ignore_errors=True)
            self.conversation_log.end_turn(self.over.result())

    async def _start(self, folder: Path, prompt: str) -> Process:
        setup, home = self.setup, self._home
        prompt_file = await asyncio.to_thread(_write_prompt, folder, prompt)
        own = {"CALLBOARD_SESSION_ID": setup.lead_id, "CALLBOARD_TOKEN": self._token}
        own |= {"CALLBOARD_HOME": str(home.root)} if home.root else {}
        order = Order(
            folder=folder,
            instructions=briefing.instructions(setup.project, setup.limits.silence_seconds),
            model=setup.limits.model,
            mcp_command=scripts.unwrapped([str(home.launcher), "mcp"]),
            mcp_env=own,
            timeout=setup.limits.turn_minutes * 60,
        )
        env = setup.env | own
        argv = [*setup.command, *setup.driver.arguments(order, env)]
        lock = folder.with_suffix(".lock")
        process = await children.start_supervised(
            argv, lock, env=env, limit=LONGEST_LINE, cwd=setup.cwd, stdin=prompt_file
        )
        self._identity.pid = process.pid
        marks.put(process.pid, marks.number(home.tag, NO_SESSION))
        return process

    async def _follow(self, process: Process) -> None:
        assert process.stdin
        listening = in_background(self._listen(process))
        try:
            await asyncio.shield(self.over)
        finally:
            process.stdin.close()
            await asyncio.wait([listening], timeout=EXIT_TIMEOUT)
            listening.cancel()
            children.kill_supervised(process)

    async def _listen(self, process: Process) -> None:
        assert process.stdout and process.stderr
        try:
            _, complaint = await asyncio.gather(self._read(process.stdout), _tail_of(process.stderr))
        except ValueError:
            self.end(f"{self.setup.label} printed a line that is too long to read.")
        else:
            code = await process.wait()
            self.end(
                f"{self.setup.label} exited with code {code} before it had finished. {complaint}".strip()
            )

    async def _read(self, output: asyncio.StreamReader) -> None:
        async for line in output:
            self._restart_silence()
            for event in () if self.over.done() else self.setup.driver.read(line):
                if isinstance(event, Over):
                    self.end(event.trouble and f"{self.setup.label}: {one_line(event.trouble, 1000)}")
                else:
                    self._take(event)

    def _take(self, said: Said) -> None:
        if said.starts_message:
            self._reply = None
        if self._reply:
            self.conversation_log.extend(self._reply, said.text)
        elif said.text:
            self._reply = self.conversation_log.add("reply", said.text)


def _write_prompt(folder: Path, prompt: str) -> str:
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    (file := folder / "prompt").write_text(prompt, "utf-8")
    return str(file)


async def _tail_of(errors: asyncio.StreamReader) -> str:
    tail = b""
    while piece := await errors.read(1 << 16):
        tail = (tail + piece)[-500:]
    return one_line(tail.decode(errors="replace"), 500)
