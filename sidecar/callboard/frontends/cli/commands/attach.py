"""`callboard attach`: this terminal becomes a viewer, and is put back as it was however that ends."""

import contextlib
import sys

from callboard.frontends.cli.command import Run, runs
from callboard.frontends.cli.viewer import Ending, own_size
from callboard.rpc.connection import Connection, Lost, ensure
from callboard.system.home import Home

if sys.platform == "win32":
    from callboard.frontends.cli.relay_windows import Relay, relaying
else:
    from callboard.frontends.cli.relay_posix import Relay, relaying


@runs("attach")
def run_attach(run: Run) -> int:
    return attach(run.home, run.params["session"], claim=bool(run.params.get("claim")))


def attach(home: Home, session: str, *, claim: bool) -> int:
    connection = ensure(home)
    params = {"session": session, "claim": claim, "fit": True, **own_size()}
    session = connection.call("attach", params)["session"]["id"]
    with relaying() as relay:
        message, status = _relay_through_restarts(home, session, relay, connection)
    with contextlib.suppress(OSError):
        print(f"\n[{message}]", file=sys.stderr)
    return status


def _relay_through_restarts(home: Home, session: str, relay: Relay, first: Connection) -> Ending:
    connection: Connection | None = first
    while True:
        try:
            if connection is None:
                connection = ensure(home)
                connection.call("attach", {"session": session, **own_size()})
            return relay.run(connection)
        except Lost:
            connection = None
