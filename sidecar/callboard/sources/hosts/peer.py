"""The sidecar of a host, for as long as one link to it lasts. We call it, and it never calls us."""

import asyncio
import contextlib
import itertools
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Raw

from callboard import __version__
from callboard.core.text import one_line
from callboard.core.wire import Wire
from callboard.errors import Refusal
from callboard.sources.hosts import messages
from callboard.sources.hosts.ssh import Child, Ssh
from callboard.sources.hosts.vitals import Vitals

log = logging.getLogger(__name__)

# In seconds. A sidecar sends a heartbeat every 30.
GREETING_TIMEOUT = 70
SILENCE = 75
# Clocks that differ by less than this, and what the link's delay hides, count as the same.
CLOCK_TOLERANCE = 0.25

T = TypeVar("T")
Hear = Callable[[str, Raw], Awaitable[None]]


class Lost(Exception):
    """The link went down before the reply, so the call may or may not have been carried out."""


class _Party(Wire):
    version: str


class _Capabilities(Wire):
    verbs: set[str] = set()


class _Greeting(Wire):
    server_info: _Party
    capabilities: _Capabilities


class Peer:
    vitals: Vitals

    def __init__(self, host: str, child: Child, hear: Hear | None) -> None:
        self.host, self._child, self._hear = host, child, hear
        self.version = ""
        self.verbs: set[str] = set()
        # How many seconds its clock is ahead of ours.
        self.ahead = 0.0
        self.measured_at = 0.0
        # Gives the socket here that leads to its sidecar, or None if its sshd forwards none.
        self.forward: asyncio.Task[Path | None] | None = None
        self._numbers = itertools.count(1)
        self._replies: dict[int | str, asyncio.Future[messages.Message]] = {}
        self._listening = asyncio.create_task(self._listen())

    async def call(self, method: str, params: object, result: type[T]) -> T:
        if self._listening.done():
            raise Lost
        number = next(self._numbers)
        self._child.writer.write(messages.request(number, method, params))
        reply = self._replies[number] = asyncio.get_running_loop().create_future()
        try:
            return msgspec.json.decode((await reply).outcome(self.host), type=result)
        except asyncio.CancelledError:
            if not self._listening.done():
                self._child.writer.write(messages.request(None, "$/cancelRequest", {"id": number}))
            raise
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            cause = f"its reply to `{method}` can't be read ({one_line(str(error), 200)})"
            raise self.mismatch("bad_peer", cause) from None
        finally:
            del self._replies[number]

    async def measure(self) -> None:
        sent = time.time()
        self.vitals = await self.call("peer/hello", {}, Vitals)
        self.measured_at = time.time()
        doubt = (self.measured_at - sent) / 2
        ahead = self.vitals.now.timestamp() - sent - doubt
        if abs(ahead - self.ahead) > doubt + CLOCK_TOLERANCE:
            self.ahead = round(ahead, 3)

    async def until_lost(self) -> Refusal:
        return await asyncio.shield(self._listening)

    def mismatch(self, code: str, cause: str) -> Refusal:
        cure = f"`callboard hosts add {self.host} --install` puts {__version__} there."
        return Refusal(code, f"{self.host} runs Callboard {self.version or '?'}, and {cause}.", hint=cure)

    def close(self) -> None:
        self._listening.cancel()
        self._child.end()

    async def greet(self) -> None:
        us = {"clientInfo": {"name": "peer", "version": __version__}}
        try:
            async with asyncio.timeout(GREETING_TIMEOUT):
                greeting = await self.call("initialize", us, _Greeting)
                self.version = one_line(greeting.server_info.version, 40)
                self.verbs = greeting.capabilities.verbs
                if "peer/hello" not in self.verbs:
                    raise self.mismatch("old_callboard", "that can't be joined")
                await self.measure()
        except Lost:
            raise await self.until_lost() from None
        except TimeoutError:
            raise self._silent() from None

    async def _listen(self) -> Refusal:
        try:
            while True:
                async with asyncio.timeout(SILENCE):
                    message = await messages.read(self._child.reader)
                await self._take(message)
                # Its caller goes on before the next event does, and a flood holds nobody up.
                await asyncio.sleep(0)
        except TimeoutError:
            return self._silent()
        except (asyncio.IncompleteReadError, OSError):
            return await self._child.fault()
        except messages.Garbled as garbled:
            return Refusal("bad_peer", f"{self.host} sent {garbled}.")
        except Refusal as refusal:
            return refusal
        finally:
            for reply in self._replies.values():
                if not reply.done():
                    reply.set_exception(Lost())

    async def _take(self, message: messages.Message) -> None:
        if message.method is None:
            if (reply := self._replies.get(message.id or 0)) and not reply.done():
                reply.set_result(message)
        elif message.id is not None:
            log.warning("%s called %r, and a host may call nothing here.", self.host, message.method[:80])
        elif self._hear:
            await self._hear(message.method, message.params)

    def _silent(self) -> Refusal:
        cure = f"See what `ssh {self.host} callboard status` says."
        return Refusal("unreachable", f"Callboard on {self.host} does not answer.", hint=cure)


@contextlib.asynccontextmanager
async def connected(ssh: Ssh, hear: Hear | None = None) -> AsyncIterator[Peer]:
    """If it can't connect, the refusal says what is wrong and what to run."""
    while True:
        peer = Peer(ssh.host, await ssh.open_link(), hear)
        try:
            await peer.greet()
        except Refusal as refusal:
            # A login is borrowed once at most.
            if refusal.code != "login_refused" or not await ssh.borrow_login():
                raise
        else:
            yield peer
            return
        finally:
            peer.close()
            ssh.remove_sockets()
