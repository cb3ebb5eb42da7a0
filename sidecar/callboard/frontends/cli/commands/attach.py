"""`callboard attach`: this terminal becomes a viewer, and is put back as it was however that ends."""

import contextlib
import sys

from callboard.frontends.cli.command import Run, runs
from callboard.frontends.cli.viewer import own_size
from callboard.rpc.connection import Connection, Lost, ensure
from callboard.system.home import Home

if sys.platform == "win32":
    from callboard.frontends.cli.relay_windows import relaying
else:
    from callboard.frontends.cli.relay_posix import relaying


@runs("attach")
def run_attach(run: Run) -> int:
    return attach(run.home, run.params["session"], claim=bool(run.params.get("claim")))


def attach(home: Home, session: str, *, claim: bool) -> int:
    connection = ensure(home)
    params = {"session": session, "claim": claim, "fit": True, **own_size()}
    session = connection.call("attach", params)["session"]["id"]
    with relaying() as relay:
        while True:
            try:
                message, status = relay(connection)
                break
            except Lost:
                connection = _attach_again(home, session)
    with contextlib.suppress(OSError):
        print(f"\n[{message}]", file=sys.stderr)
    return status


def _attach_again(home: Home, session: str) -> Connection:
    while True:
        with contextlib.suppress(Lost):
            connection = ensure(home)
            connection.call("attach", {"session": session, **own_size()})
            return connection
