"""The main job on the command line: a session starts, asks, is answered and goes."""

from support.board import eventually, is_running


def walk_through_a_session(board):
    assert board.json("status")["sidecar"] is None
    session = board.json("start", "shell", "--name", "work", "--cols", 90, "--rows", 20)["session"]
    assert (session["harness"], session["cwd"], session["cols"]) == ("shell", str(board.project), 90)
    assert [each["id"] for each in board.json("ls")["sessions"]] == [session["id"]]
    assert board.json("type", "work", "echo $((6 * 7))é\r") == {"bytes": 18}
    board.wait_for_text(session["id"][:4], "42é")

    board.json(
        "type",
        "work",
        "--stdin",
        stdin=f"{board.command[-1]} ask Ship? --choice Yes No --wait\r\r\n".encode(),
    )
    assert (
        board.json("wait", "work", "--state", "asks,blocked", "--timeout", 60)["session"]["state"] == "asks"
    )
    (ask,) = board.json("asks")["asks"]
    assert (ask["kind"], ask["text"], ask["sessionId"]) == ("declared", "Ship?", session["id"])
    assert board.json("answer", ask["key"], "--choice", "2") == {"delivery": "confirmed"}
    board.wait_for_text("work", "\nNo\n")

    assert board.refusal("shutdown")["code"] == "sessions_running"
    assert board.refusal("rm", "work")["code"] == "running"
    assert board.json("stop", "work")["session"]["state"] == "ended"
    assert not is_running(session["pid"])
    assert board.json("ls")["sessions"] == []
    assert "42é" in board.text("work")
    board.json("rm", "work")
    assert board.json("ls", "--all")["sessions"] == []
    assert not (board.callboard_home / "state" / "journals" / session["id"]).exists()

    pids = board.pid(), board.pid("keeper")
    board.json("shutdown")
    assert (board.pid(), board.pid("keeper")) == (None, None)
    eventually(lambda: not any(map(is_running, pids)))
