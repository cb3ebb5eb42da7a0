"""Any client may start a sidecar. The one that takes the lock is elected, and the others leave at once.

Whoever started a candidate reads its output to the end: nothing means that a sidecar listens or soon will.
"""

import gc
import os
import sys

import filelock

from callboard.errors import Refusal
from callboard.home import Home
from callboard.system import daemons, limits, marks, serving


def main() -> int:
    if "--self-test" in sys.argv:
        from callboard.rpc.server import self_test

        return self_test()
    # As nobody's child, it is in no session's process tree and no window's.
    if daemons.leave_to_a_copy():
        return 0
    try:
        return _stand(Home())
    except (Refusal, OSError) as error:
        print(error, file=sys.stderr)
        return 1


def _stand(home: Home) -> int:
    home.create()
    lock = filelock.FileLock(home.state / "sidecar.lock", mode=0o600)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        return 0
    os.chdir(daemons.NOWHERE)
    limits.raise_file_limit()
    # An agent's command may have started it.
    marks.put(0, None)
    home.create_socket_folder()
    listener = serving.Listener(home.socket)
    # Clients queue at the socket during this import, which is most of the time that a start takes.
    gc.disable()
    from callboard.rpc.server import serve

    serve(home, listener, on_ready=lambda: daemons.leave_the_starter(home.fault_log))
    return 0
