import contextlib

from callboard.frontends.cli.registry import runs
from callboard.frontends.cli.run import Run
from callboard.rpc.connection import LEAVING_TIMEOUT, Lost, ensure


@runs("restart")
def run(run: Run) -> int:
    connection = ensure(run.home)
    # One that hangs is ended by its watchdog, which is a restart too.
    with contextlib.suppress(Lost):
        connection.call("restart", timeout=LEAVING_TIMEOUT)
    connection.wait_until_closed()
    ensure(run.home)
    return run.show({})
