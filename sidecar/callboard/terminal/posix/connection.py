"""The sidecar's connection to the keeper, which passes descriptors."""

import asyncio
import sys
from collections.abc import Callable

# ruff: noqa: E402
assert sys.platform != "win32"

from callboard.errors import Refusal
from callboard.system import sockets
from callboard.system.home import Home
from callboard.terminal.keeper_wire import Message, MessageStream
from callboard.terminal.posix.pty import PosixPty
from callboard.terminal.pty import Pty


class KeeperConnection(MessageStream):
    def __init__(self, home: Home) -> None:
        """Raises OSError if no keeper listens."""
        super().__init__(sockets.connect(home.keeper_socket))

    def follow(
        self, first: list[Message], take: Callable[[Message], None], on_lost: Callable[[], None]
    ) -> None:
        """`take` gets the messages that have come already, and then each as it comes."""
        loop = asyncio.get_running_loop()

        def read() -> None:
            try:
                messages = self.receive()
            except OSError:
                self.close()
                on_lost()
            else:
                for message in messages:
                    take(message)

        loop.add_reader(self.socket, read)
        for message in first:
            take(message)

    def pty_of(self, program: Message) -> Pty:
        if program["fd"] is None:
            raise Refusal(
                "start_failed", "Callboard is at its limit on open files.", hint="See `callboard doctor`."
            )
        return PosixPty(program["fd"])

    def park(self, pty: Pty, program: Message) -> None:
        assert isinstance(pty, PosixPty)
        self.send("park", pty.fd, **program)

    def close(self) -> None:
        asyncio.get_running_loop().remove_reader(self.socket)
        super().close()
