"""The supervisor: it runs a command while standard input stays open, and then ends it with its whole tree.

The sidecar has the other end of that pipe, so this works even when the sidecar is killed. It leads a session.
Its arguments are a lock file and the file that the command reads. The command is its first line of input.
"""

import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path
from queue import SimpleQueue

import psutil

from callboard.system import files, streams, trees

# In seconds from the end of input: when what still runs is killed, and when we give up on it.
POLITE, FIRM = 1, 5


def main() -> int:
    with Path(sys.argv[2]).open("a") as lock, Path(sys.argv[3]).open("rb") as given:
        command = json.loads(sys.stdin.readline() or "null")
        # The supervisor of a sidecar that just died may still be at work.
        files.lock(lock)
        if not command or streams.has_input(0):
            return 0
        # Unlike an event, it may be used by a signal's handler.
        over: SimpleQueue[object] = SimpleQueue()
        for name in ("SIGTERM", "SIGINT", "SIGHUP"):
            if number := getattr(signal, name, None):
                signal.signal(number, lambda *_: over.put(None))
        try:
            child = subprocess.Popen(command, stdin=given)
        except OSError as error:
            print(f"{command[0]}: {error.strerror}", file=sys.stderr)
            return 127
        for wait in (child.wait, streams.read):
            threading.Thread(target=lambda wait: over.put(wait()), args=(wait,), daemon=True).start()
        over.get()
        trees.end(_members, polite=POLITE, firm=FIRM - POLITE, find_every=0.05)
        code = child.wait()
        return code if code >= 0 else 128 - code


def _members(known: set[psutil.Process]) -> set[psutil.Process]:
    """Our children and the processes in our session, and all that they started."""
    roots = {*known, *psutil.Process().children()}
    return trees.members(
        lambda each: each in roots or trees.leader_of(each.pid) == os.getpid(), but=trees.is_shared
    )
