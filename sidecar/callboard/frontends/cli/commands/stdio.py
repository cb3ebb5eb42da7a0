"""A plain pipe between standard input and output and the sidecar, which does all the parsing."""

import contextlib
import re
import socket
import threading

from callboard.errors import Refusal
from callboard.frontends.cli.command import Run, runs
from callboard.rpc.connection import Lost, ensure
from callboard.system import sockets, streams

EXITED = re.compile(rb'"method":"\$/exited","params":\{"code":(\d)\}\}\Z')


@runs("stdio")
def run(run: Run) -> int:
    connection = ensure(run.home)
    connection.call("stdio", run.params)
    threading.Thread(target=_pass_input, args=(connection.socket,), daemon=True).start()
    tail = b""
    with contextlib.suppress(Lost):
        while True:
            tail = (tail + connection.unread[-64:])[-64:]
            streams.write(connection.unread)
            connection.unread.clear()
            connection.read()
    if exited := EXITED.search(tail):
        return int(exited[1])
    raise Refusal("connection_lost", "The sidecar closed the connection. Run `callboard stdio` again.")


def _pass_input(sidecar: sockets.Socket) -> None:
    with contextlib.suppress(OSError):
        while data := streams.read():
            sidecar.sendall(data)
    with contextlib.suppress(OSError):
        sidecar.shutdown(socket.SHUT_WR)
