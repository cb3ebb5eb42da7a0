"""The verbs that reach an editor's window. The windows here are clients that speak the protocol."""

import json

import pytest

from support.board import eventually, is_running, kill
from support.clients import Feed, RpcError
from support.programs import ScriptedProgram, report

pytestmark = pytest.mark.slow


class Window(Feed):
    def __init__(self, board, name, *sessions, folders=(), focused=False):
        super().__init__(board.socket_path)
        tabs = [{"session": session, "group": 2} for session in sessions]
        self.state = {"id": f"id-{name}", "name": name, "scheme": "code-oss", "tabs": tabs}
        self.call("window/update", **self.state, focused=focused, folders=[str(each) for each in folders])

    def told(self, method):
        return [message["params"] for message in self.notifications if message["method"] == method]

    def open_tab(self, error=None):
        """Wait to be asked for one, and reply."""
        [order] = self.wait(lambda: self.told("window/open"))
        self.notifications.clear()
        self.call("window/opened", ticket=order["ticket"], error=error)
        return order


def inside(program):
    return {name: program.environment()[name] for name in ("CALLBOARD_TOKEN", "CALLBOARD_SESSION_ID")}


def result(process, status=0):
    out, err = process.communicate(timeout=60)
    assert process.returncode == status, err
    return json.loads(out)


def test_with_no_window_they_refuse_and_start_nothing(board):
    session = board.start("--name", "api", "--", "cat")
    for command in (
        ["open", "api"],
        ["notify", "hello", "--session", "api"],
        ["overlay", "--", "true"],
        ["start", "--split", "right", "--", "cat"],
    ):
        assert board.refusal(*command)["code"] == "no_window", command
    assert f"vscode://callboard.callboard/session/{session}" in board.run("open", "api").stderr
    assert [row["id"] for row in board.json("ls", "--all")["sessions"]] == [session]


def test_a_call_from_a_session_goes_to_its_own_window_and_not_to_the_one_used_last(board):
    parent, stray = ScriptedProgram(board, "--name", "parent"), ScriptedProgram(board, "--name", "stray")
    own, clicked = Window(board, "own", parent.id), Window(board, "clicked", focused=True)
    assert board.show(parent.id)["windows"] == ["id-own"]
    assert clicked.told("window/others")[-1] == {"windows": [{"name": "own", "sessions": [parent.id]}]}

    child = ScriptedProgram(board, "--name", "child", env=inside(parent))
    order = own.open_tab()
    assert (order["session"]["id"], order["focus"]) == (child.id, False)
    board.start("--no-tab", "--name", "quiet", "--", "cat", env=inside(parent))

    # The child has no tab as far as the window has said, so its parent's counts.
    opening = board.popen("open", "self", "--split", "down", "--json", env=inside(child))
    order = own.open_tab()
    assert (order["session"]["id"], order["split"], order["focus"]) == (child.id, "down", False)
    assert result(opening)["link"] == f"code-oss://callboard.callboard/session/{child.id}"
    assert board.refusal("open", "self", env=inside(stray))["code"] == "ambiguous_window"
    assert board.refusal("open", "parent", env=inside(stray))["code"] == "forbidden"
    assert board.refusal("open", "stray", "--window", "gone")["code"] == "unknown_window"

    # A person's goes to the window with the session's folder, or else to the one used last.
    opening = board.popen("open", "stray", "--json")
    assert clicked.open_tab(error="No room.")["focus"]
    assert "No room." in result(opening, 1)["error"]["message"]
    near = Window(board, "near", folders=[stray.folder.parent])
    opening = board.popen("open", "stray", "--json")
    near.wait(lambda: near.told("window/open"))
    near.close()
    assert "It has closed." in result(opening, 1)["error"]["message"]

    tree = board.json("tree")
    assert [[tab["session"]["name"] for tab in each["tabs"]] for each in tree["windows"]] == [["parent"], []]
    assert {row["name"] for row in tree["sessions"]} == {"stray", "child", "quiet"}
    assert f"group 2  {parent.id}  Running  for " in board.run("tree").stdout
    seen_by_stray = board.json("tree", env=inside(stray))
    assert (seen_by_stray["windows"], [row["name"] for row in seen_by_stray["sessions"]]) == ([], ["stray"])

    own.close()
    board.row(parent.id, lambda row: row["windows"] == [])
    clicked.close()


def test_an_overlay_gives_its_exit_code_and_never_outlasts_its_caller(board):
    board.json("up")
    with Window(board, "only") as window:
        failing = board.popen("overlay", "--", "sh", "-c", "echo it broke; exit 7")
        assert window.open_tab()["temporary"]
        assert (failing.communicate(timeout=60), failing.returncode) == ((b"", b"it broke\n"), 7)

        late = board.popen("overlay", "--timeout", "0.1", "--json", "--", "cat")
        pids = [window.open_tab()["session"]["pid"]]
        assert result(late, 3)["error"]["code"] == "timeout"

        interrupted = board.popen("overlay", "--", "cat")
        pids.append(window.open_tab()["session"]["pid"])
        interrupted.terminate()
        interrupted.communicate(timeout=60)
        assert board.refusal("overlay", "--", "no-such-program")["code"] == "not_installed"
        assert board.refusal("overlay", status=2)["code"] == "bad_params"
        window.wait(lambda: not window.sessions)

        cut_off = board.popen("overlay", "--", "cat")
        pids.append(window.open_tab()["session"]["pid"])
        kill(board.pid())
        cut_off.communicate(timeout=60)
        assert cut_off.returncode != 0
    eventually(lambda: not board.json("ls", "--all")["sessions"], "the next sidecar to clear it away")
    eventually(lambda: not any(map(is_running, pids)), "the overlays to end")


def test_a_status_line_alerts_nobody_and_links_are_read_without_acting(board):
    program = ScriptedProgram(board, "--name", "api")
    with Window(board, "only", focused=True) as window:
        assert board.json("notify", "Built 3/5", env=inside(program))["session"]["statusLine"] == "Built 3/5"
        assert board.refusal("notify", "a\x1b[2J", env=inside(program))["code"] == "bad_text"
        assert board.json("notify", "", "--session", "api")["session"]["statusLine"] == ""
        assert window.notices() == []

        def read(*words, **defaults):
            link = board.json("link", *words)["link"]
            path, _, query = link.removeprefix("code-oss://callboard.callboard").partition("?")
            given = {"path": path, "query": query, "cwd": str(board.root), "env": board.env} | defaults
            return window.call("link/read", **given)["meaning"]

        program.say(report("blocked", "Go on?"))
        assert read("--ask", board.ask(program.id)["key"]) == {"action": "ask", "session": program.id}
        assert read("--resume", "api") == read("api") == {"action": "session", "session": program.id}
        (board.root / "docs").symlink_to(board.home)
        offer = read(
            *("--new", "--harness", "shell", "--cwd", "docs", "--prompt", "ls\u202e"),
            arguments={"shell": ["-x"]},
        )
        assert (
            offer["detail"]
            == f"In: {board.home}\nYour arguments: -x\n\nIt will run this command:\n\nls<U+202E>"
        )
        for words, code in ((["--harness", "nope"], "unknown_harness"), ([], "not_installed")):
            with pytest.raises(RpcError) as refused:
                read("--new", *words)
            assert refused.value.code == code
        with pytest.raises(RpcError, match="not an agent"):
            window.call("quote", session="api", pieces=[{"path": "/a", "text": "rm -r ."}])
        assert len(board.json("ls", "--all")["sessions"]) == 1

    assert board.refusal("link", "api", "--new", status=2)["code"] == "bad_params"
    assert board.refusal("link", "--ask", "nope")["code"] == "stale_ask"
    assert board.refusal("link", "--resume", "nope")["code"] == "unknown_session"
    assert board.run("link", "api").stdout == f"code-oss://callboard.callboard/session/{program.id}\n"
