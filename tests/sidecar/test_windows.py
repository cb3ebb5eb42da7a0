"""The verbs that reach an editor's window. The windows here are clients that speak the protocol."""

import json

import pytest

from support.board import eventually, is_running, kill
from support.clients import Feed, RpcError
from support.programs import ScriptedProgram, report
from support.sharing import SharesBoard, shared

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


class TestWhichWindowACallReaches(SharesBoard):
    """The window `own` has a tab for `parent`, and `clicked` was used last. No window has `stray`."""

    @shared
    def parent(board):
        return ScriptedProgram(board, "--name", "parent")

    @shared
    def stray(board):
        return ScriptedProgram(board, "--name", "stray")

    @pytest.fixture(autouse=True)
    def own(self, board, parent, stray):
        with Window(board, "own", parent.id) as window:
            yield window
        board.row(parent.id, lambda row: row["windows"] == [])

    @pytest.fixture(autouse=True)
    def clicked(self, board, own):
        with Window(board, "clicked", focused=True) as window:
            yield window

    def test_rows_and_other_windows_know_who_has_a_tab(self, board, parent, own, clicked):
        assert board.show(parent.id)["windows"] == ["id-own"]
        assert clicked.told("window/others")[-1] == {"windows": [{"name": "own", "sessions": [parent.id]}]}
        own.close()
        board.row(parent.id, lambda row: row["windows"] == [])

    def test_a_child_opens_in_its_parents_window_without_the_focus_unless_it_wants_no_tab(
        self, board, parent, own
    ):
        board.start("--no-tab", "--", "cat", env=inside(parent))
        child = board.start("--", "cat", env=inside(parent))
        order = own.open_tab()
        assert (order["session"]["id"], order["focus"]) == (child, False)

    def test_a_session_without_a_tab_reaches_its_parents_window(self, board, parent, own):
        child = ScriptedProgram(board, env=inside(parent))
        own.open_tab()
        opening = board.popen("open", "self", "--split", "down", "--json", env=inside(child))
        order = own.open_tab()
        assert (order["session"]["id"], order["split"], order["focus"]) == (child.id, "down", False)
        assert result(opening)["link"] == f"code-oss://callboard.callboard/session/{child.id}"

    def test_it_is_refused_and_never_guessed(self, board, stray):
        assert board.refusal("open", "self", env=inside(stray))["code"] == "ambiguous_window"
        assert board.refusal("open", "parent", env=inside(stray))["code"] == "forbidden"
        assert board.refusal("open", "stray", "--window", "gone")["code"] == "unknown_window"

    def test_a_persons_reaches_the_one_used_last_and_gets_its_error(self, board, clicked):
        opening = board.popen("open", "stray", "--json")
        assert clicked.open_tab(error="No room.")["focus"]
        assert "No room." in result(opening, 1)["error"]["message"]

    def test_a_persons_prefers_the_one_with_the_folder_and_hears_if_that_closes(self, board, stray):
        with Window(board, "near", folders=[stray.folder.parent]) as near:
            opening = board.popen("open", "stray", "--json")
            near.wait(lambda: near.told("window/open"))
        assert "It has closed." in result(opening, 1)["error"]["message"]

    def test_the_tree_has_each_windows_tabs_and_the_sessions_without_one(self, board, parent):
        board.start("--no-tab", "--name", "child", "--", "cat", env=inside(parent))
        tree = board.json("tree")
        assert [[tab["session"]["name"] for tab in each["tabs"]] for each in tree["windows"]] == [
            ["parent"],
            [],
        ]
        assert {row["name"] for row in tree["sessions"]} == {"stray", "child"}
        assert f"group 2  {parent.id}  Running  for " in board.run("tree").stdout

    def test_an_agents_tree_has_only_what_it_may_see(self, board, stray):
        tree = board.json("tree", env=inside(stray))
        assert (tree["windows"], [row["name"] for row in tree["sessions"]]) == ([], ["stray"])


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


class TestWithOneWindow(SharesBoard):
    @shared
    def program(board):
        return ScriptedProgram(board, "--name", "api")

    @pytest.fixture(autouse=True)
    def window(self, board, program):
        with Window(board, "only", focused=True) as window:
            yield window

    @pytest.fixture
    def read(self, board, window):
        """Makes a link, and says what it means. That must start nothing."""

        def read(*words, **defaults):
            link = board.json("link", *words)["link"]
            path, _, query = link.removeprefix("code-oss://callboard.callboard").partition("?")
            given = {"path": path, "query": query, "cwd": str(board.root), "env": board.env} | defaults
            return window.call("link/read", **given)["meaning"]

        yield read
        assert len(window.call("ls", all=True)["sessions"]) == 1

    def test_a_status_line_alerts_nobody(self, board, program, window):
        assert board.json("notify", "Built 3/5", env=inside(program))["session"]["statusLine"] == "Built 3/5"
        assert board.json("notify", "", "--session", "api")["session"]["statusLine"] == ""
        assert window.notices() == []

    def test_a_status_line_has_no_control_characters(self, board, program):
        assert board.refusal("notify", "a\x1b[2J", env=inside(program))["code"] == "bad_text"

    def test_a_link_leads_to_a_session(self, board, program, read):
        assert board.run("link", "api").stdout == f"code-oss://callboard.callboard/session/{program.id}\n"
        assert read("--resume", "api") == read("api") == {"action": "session", "session": program.id}

    def test_a_link_leads_to_an_ask(self, board, program, read):
        program.say(report("blocked", "Go on?"))
        meaning = read("--ask", board.ask(program.id)["key"])
        program.say(report("idle"))
        assert meaning == {"action": "ask", "session": program.id}

    def test_a_link_to_a_new_session_shows_all_that_would_run(self, board, read):
        (board.root / "docs").symlink_to(board.home)
        words = ("--new", "--harness", "shell", "--cwd", "docs", "--prompt", "ls\u202e")
        shown = read(*words, arguments={"shell": ["-x"]})["detail"]
        assert shown == f"In: {board.home}\nYour arguments: -x\n\nIt will run this command:\n\nls<U+202E>"

    def test_a_link_to_a_harness_that_is_not_here_is_refused(self, read):
        for words, code in ((["--harness", "nope"], "unknown_harness"), ([], "not_installed")):
            with pytest.raises(RpcError) as refused:
                read("--new", *words)
            assert refused.value.code == code

    def test_no_link_is_made_to_nothing_or_to_two_things(self, board):
        assert board.refusal("link", "api", "--new", status=2)["code"] == "bad_params"
        assert board.refusal("link", "--ask", "nope")["code"] == "stale_ask"
        assert board.refusal("link", "--resume", "nope")["code"] == "unknown_session"

    def test_code_is_quoted_only_to_an_agent(self, window):
        with pytest.raises(RpcError, match="not an agent"):
            window.call("quote", session="api", pieces=[{"path": "/a", "text": "rm -r ."}])
