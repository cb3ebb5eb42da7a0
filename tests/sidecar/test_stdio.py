"""`callboard stdio`, as a language client and a shell script use it."""

import json
import re

import pytest

from support.sharing import SharesBoard

pytestmark = pytest.mark.slow


def framed(*messages):
    bodies = [json.dumps({"jsonrpc": "2.0", **message}).encode() for message in messages]
    return b"".join(b"Content-Length: %d\r\n\r\n%b" % (len(body), body) for body in bodies)


def replies(output):
    messages = map(json.loads, re.split(r"Content-Length: \d+\r\n\r\n", output)[1:])
    return {message["id"]: message for message in messages if "id" in message}


class TestAClientEndsItselfAndNobodyElse(SharesBoard):
    @pytest.fixture(autouse=True)
    def others_go_on(self, board):
        window, sidecar = board.feed, board.pid()
        yield
        assert (board.pid(), window.is_lost()) == (sidecar, False)

    def test_a_language_client_that_shuts_down(self, board):
        greeting = {"processId": 1, "rootUri": None, "capabilities": {"general": {}}}
        client = board.popen("stdio")
        client.stdin.write(
            framed(
                {"id": 1, "method": "initialize", "params": greeting},
                {"method": "initialized", "params": {}},
                {"id": 2, "method": "shutdown", "params": {"force": True}},
                {"method": "exit"},
            )
        )
        client.stdin.flush()
        assert client.wait(60) == 0
        got = replies(client.stdout.read().decode())
        assert got[1]["result"]["serverInfo"]["name"] == "callboard"
        assert got[2]["result"] is None

    def test_an_exit_without_a_shutdown_fails(self, board):
        assert board.run("stdio", stdin=framed({"method": "exit"})).returncode == 1

    def test_input_that_is_no_message_fails(self, board):
        assert board.run("stdio", stdin=b"hello\r\n\r\n").returncode == 1

    def test_a_piped_request_gets_its_reply_after_the_input_has_ended(self, board):
        piped = board.run(
            "stdio", stdin=framed({"id": "a", "method": "harnesses", "params": {"env": board.env}})
        )
        assert (piped.returncode, bool(replies(piped.stdout)["a"]["result"]["harnesses"])) == (0, True)


def test_a_client_is_told_when_the_sidecar_shuts_down(board):
    client = board.popen("stdio")
    client.stdin.write(framed({"id": 1, "method": "version"}))
    client.stdin.flush()
    assert client.stdout.readline().startswith(b"Content-Length")
    board.json("shutdown")
    assert client.wait(60) == 1
    assert b'"reason":"shutdown"' in client.stdout.read()
