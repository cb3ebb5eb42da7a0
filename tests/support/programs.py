"""Small programs for sessions to run."""

import base64
import os
import signal
import tempfile
from pathlib import Path

import psutil

from support.board import eventually

# Says what is in the file `say` whenever it gets SIGUSR1, and keeps what it is told in the file `heard`.
SCRIPTED_PROGRAM = """
import os, select, signal, tty
tty.setraw(0)
def say(*_):
    data = open("say", "rb").read()
    os.unlink("say")
    while data:
        data = data[os.write(1, data):]
signal.signal(signal.SIGUSR1, say)
# Without this, a signal that comes just before a read would wait until that read returns.
woken, wake = os.pipe()
os.set_blocking(wake, False)
signal.set_wakeup_fd(wake)
heard = open("heard", "ab", buffering=0)
os.write(1, b"ready\\r\\n")
while True:
    if woken in select.select([0, woken], [], [])[0]:
        os.read(woken, 4096)
    elif not heard.write(os.read(0, 65536)):
        break
"""


def write_script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def report(state, msg=None, **fields):
    """An OSC 7501 status report."""
    fields |= {"msg": base64.b64encode(msg.encode()).decode()} if msg else {}
    return (
        "\x1b]7501;" + ":".join(f"{key}={value}" for key, value in ({"state": state} | fields).items()) + "\a"
    )


class ScriptedProgram:
    """A session whose output the test dictates, and whose input it can read."""

    def __init__(self, board, *flags, **options):
        self.board, self.folder = board, Path(tempfile.mkdtemp(dir=board.root)) / "app"
        self.folder.mkdir()
        self.id = board.start_python(SCRIPTED_PROGRAM, "--cwd", self.folder, *flags, **options)
        board.wait_for_text(self.id, "ready")
        self.pid = board.show(self.id)["pid"]
        self._count = self._heard_to = 0

    def start_saying(self, output):
        (self.folder / "say").write_bytes(output.encode() if isinstance(output, str) else output)
        os.kill(self.pid, signal.SIGUSR1)
        eventually(lambda: not (self.folder / "say").exists(), "the program to print")

    def say(self, output):
        """Returns once the sidecar has read it all: a status query at the end has been answered."""
        self._count += 1
        self.start_saying((output.encode() if isinstance(output, str) else output) + b"\x1b[5n")
        eventually(lambda: self._raw().count(b"\x1b[0n") >= self._count, "the sidecar to read the output")

    def report(self, state, message=None):
        self.start_saying(report(state, message))

    def hear(self, ending):
        """All its input since the last call, once that ends with `ending`."""
        eventually(lambda: self._raw()[self._heard_to :].endswith(ending), f"{ending!r} to arrive")
        fresh = self._raw()[self._heard_to :]
        self._heard_to += len(fresh)
        return fresh

    def heard(self):
        """All its input so far."""
        self.say("")
        return self._raw().replace(b"\x1b[0n", b"")

    def wait_to_hear(self, expected):
        eventually(lambda: expected in self._raw(), f"{expected[:50]!r} to arrive")

    def _raw(self):
        return (self.folder / "heard").read_bytes()

    def environment(self):
        return psutil.Process(self.pid).environ()
