"""The one `agents feed watch --json` child, started again whenever it fails."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable
from pathlib import Path

from callboard.core.text import one_line
from callboard.sources.agents_cli.program import Program, last_line, upgrade_request
from callboard.sources.agents_cli.stream import Skipped, Stream
from callboard.sources.agents_cli.wire import Envelope
from callboard.system import children
from callboard.system.back_off import BackOff

log = logging.getLogger(__name__)

# In seconds. Heartbeats come every 15.
SILENCE = 60
FIRST_PAUSE, LONGEST_PAUSE, UPGRADE_PAUSE = 1, 60, 300
# A child that lasted this long had been working.
STEADY = 30
EXIT_TIMEOUT = 10

CHUNK = 1 << 18
MOST_WARNINGS = 20


class Watcher:
    """One child, from its start to its end."""

    def __init__(self, take: Callable[[Envelope], Awaitable[None]]) -> None:
        self._take = take
        self._has_spoken = False
        self._trouble = self._errors = ""
        self._skipped = 0

    async def run(self, executable: str, env: dict[str, str], lock: Path) -> tuple[str, bool]:
        """Returns why it ended, and whether only an upgrade will help."""
        try:
            command = [executable, "feed", "watch", "--json"]
            supervisor = await children.start_supervised(command, lock, env=env, limit=CHUNK)
        except OSError as error:
            return f"agents-cli could not be started: {error.strerror}.", False
        assert supervisor.stdin and supervisor.stdout and supervisor.stderr
        reading_errors = asyncio.create_task(self._read_errors(supervisor.stderr))
        try:
            await self._read(supervisor.stdout)
        except MemoryError:
            self._trouble = "Callboard ran out of memory for what it sent"
        except Exception as error:
            log.exception("agents-cli's feed could not be followed.")
            self._trouble = f"it met a bug in Callboard ({error!r})"
        finally:
            supervisor.stdin.close()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(EXIT_TIMEOUT):
                    while await supervisor.stdout.read(CHUNK):
                        pass
                    await asyncio.gather(supervisor.wait(), reading_errors)
            reading_errors.cancel()
            children.kill_supervised(supervisor)
        if not self._has_spoken and (request := upgrade_request("feed watch", self._errors)):
            return request, True
        cause = self._trouble or last_line(self._errors) or f"exit code {supervisor.returncode}"
        return f"`agents feed watch` stopped: {cause}", False

    async def _read(self, output: asyncio.StreamReader) -> None:
        stream = Stream()
        while not self._trouble:
            try:
                async with asyncio.timeout(SILENCE):
                    chunk = await output.read(CHUNK)
            except TimeoutError:
                self._trouble = f"it said nothing for {SILENCE} seconds"
                return
            if not chunk:
                return
            for event in stream.feed(chunk):
                if isinstance(event, Skipped):
                    self._skip(event)
                elif event.type == "error":
                    self._trouble = one_line(str(event.error or "an error"), 300)
                else:
                    self._has_spoken = True
                    await self._take(event)
            # A read that finds data waiting does not yield.
            await asyncio.sleep(0)

    def _skip(self, skipped: Skipped) -> None:
        self._skipped += 1
        if self._skipped <= MOST_WARNINGS:
            log.warning("Skipped %s from agents-cli.", skipped.reason)
        if skipped.foreign and not self._has_spoken:
            self._trouble = (
                f"it sent {skipped.reason}, and this Callboard reads version 1. Upgrade Callboard."
            )

    async def _read_errors(self, errors: asyncio.StreamReader) -> None:
        while chunk := await errors.read(CHUNK):
            self._errors = (self._errors + chunk.decode(errors="replace"))[-16384:]


async def watch(
    program: Program, lock: Path, take: Callable[[Envelope], Awaitable[None]], lose: Callable[[str], None]
) -> None:
    """Runs one child after another, until it is cancelled."""
    back_off = BackOff(FIRST_PAUSE, LONGEST_PAUSE, steady=STEADY)
    while True:
        back_off.begin()
        reason, needs_upgrade = "Can't find `agents` any more.", False
        if executable := await program.find():
            reason, needs_upgrade = await Watcher(take).run(executable, program.env, lock)
        log.warning(reason)
        lose(reason)
        await asyncio.sleep(UPGRADE_PAUSE if needs_upgrade else back_off.pause())
