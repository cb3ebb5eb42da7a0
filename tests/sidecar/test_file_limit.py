"""At the limit on open files, `start` is refused and `stop` is the way out."""

import resource

import psutil
import pytest

from support.clients import RpcError

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("process", ["sidecar", "keeper"])
def test_at_its_limit_start_is_refused_until_a_session_is_stopped(board, process):
    sessions, client = [board.start("--", "cat")], board.rpc()
    psutil.Process(board.pid(process)).rlimit(resource.RLIMIT_NOFILE, (100, 100))
    order = {"args": ["sh", "-c", "echo; exec cat"], "cwd": "/", "env": board.env}
    with pytest.raises(RpcError, match=r"limit of 100 open files.*Stop a session"):
        for _ in range(100):
            sessions.append(client.call("start", **order)["session"]["id"])
    for session in sessions[:4]:
        assert board.json("stop", session)["session"]["state"] == "ended"
    assert client.call("start", **order)["session"]["pid"]
