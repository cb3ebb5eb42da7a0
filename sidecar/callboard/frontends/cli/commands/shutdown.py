import time

from callboard.errors import Refusal
from callboard.frontends.cli.registry import runs
from callboard.frontends.cli.run import Run
from callboard.rpc.connection import LEAVING_TIMEOUT, ensure, join, keeper_pid
from callboard.system import sockets


@runs("shutdown")
def run(run: Run) -> int:
    # A keeper without a sidecar may hold sessions, and only a sidecar can say.
    if connection := ensure(run.home) if sockets.is_listening(run.home.keeper_socket) else join(run.home):
        connection.call("shutdown", run.params, timeout=LEAVING_TIMEOUT)
        connection.wait_until_closed()
    give_up_at = time.monotonic() + 10
    while keeper_pid(run.home):
        if time.monotonic() > give_up_at:
            raise Refusal("timeout", "The keeper is still running. See `callboard status`.")
        time.sleep(0.01)
    return run.show({})
