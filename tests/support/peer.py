"""A host that says what a test dictates, for what no real sidecar sends. It stands in for `ssh` itself."""

import contextlib
import json
import socket
import sys
import time
from datetime import UTC, datetime

from callboard import __version__
from support.clients import TIMEOUT, Rpc
from support.sshd import write_script

PIPE = """
import os, select, socket, sys
with socket.socket(socket.AF_UNIX) as peer:
    os.chdir(sys.argv[1])
    peer.connect("peer.sock")
    while True:
        if 0 in select.select([0, peer], [], [])[0]:
            peer.sendall(os.read(0, 1 << 16) or sys.exit())
        else:
            sys.stdout.buffer.write(peer.recv(1 << 20) or sys.exit())
            sys.stdout.flush()
"""


def stamp(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat()


class Peers:
    """Every ssh that the board runs comes here."""

    def __init__(self, board):
        self._board, folder = board, board.root / "peers"
        write_script(folder / "ssh", f"exec {sys.executable} -IS {folder / 'pipe.py'} {folder}")
        (folder / "pipe.py").write_text(PIPE)
        board.env["PATH"] = f"{folder}:{board.env['PATH']}"
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.settimeout(TIMEOUT)
        with contextlib.chdir(folder):
            self._listener.bind("peer.sock")
        self._listener.listen()

    def accept(self, name, **options):
        return Peer(self._listener.accept()[0], name, **options)

    def add(self, name, sessions=(), asks=(), **options):
        """`hosts add` connects once to look, and once to stay."""
        with self._board.rpc() as client:
            client.request("hosts/add", name=name)
            look = self.accept(name, **options)
            look.greet()
            peer = self.accept(name, **options)
            peer.join(sessions, asks)
            client.result()
            look.close()
        return peer


class Peer(Rpc):
    def __init__(
        self, connection, name, *, ahead=0, version=__version__, verbs=("peer/hello", "answer", "stop")
    ):
        self.socket, self._unread, self._last_id = connection, bytearray(), 0
        self.socket.settimeout(TIMEOUT)
        self.name, self.ahead, self.version, self.verbs, self.sequence = name, ahead, version, verbs, 0

    def expect(self, method):
        request = self.message()
        assert request["method"] == method, request
        return request

    def say(self, **message):
        self.send_raw(json.dumps({"jsonrpc": "2.0", **message}).encode())

    def reply(self, method, **result):
        self.say(id=self.expect(method)["id"], result=result)

    def greet(self):
        self.socket.sendall(b"Welcome!\r\n\r\nContent-Length: unknown\n" + b"\xff~" * 50_000 + b"no newline")
        self.reply("initialize", serverInfo={"version": self.version}, capabilities={"verbs": self.verbs})
        if "peer/hello" in self.verbs:
            self.give_vitals()

    def give_vitals(self):
        request = self.expect("peer/hello")
        vitals = {"home": "/home/far", "socket": "/none", "cores": 4, "load": 0.5, "freeMemory": 1 << 33}
        self.say(
            id=request["id"], result={"machine": self.name, "now": stamp(time.time() + self.ahead), **vitals}
        )

    def join(self, sessions, asks):
        self.greet()
        self.reset(sessions, asks)

    def reset(self, sessions, asks):
        self.reply("feed/watch")
        self.event("reset", sessions=list(sessions), asks=list(asks))

    def event(self, kind, **fields):
        self.send_raw(self.encoded(kind, **fields))

    def encoded(self, kind, **fields):
        self.sequence += 1
        envelope = {"v": 1, "type": kind, "streamId": "s", "sequence": self.sequence, "scope": "local"}
        return json.dumps({"jsonrpc": "2.0", "method": "feed/event", "params": envelope | fields}).encode()
