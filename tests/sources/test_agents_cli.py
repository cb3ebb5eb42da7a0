"""A real sidecar beside the stand-in for agents-cli."""

import asyncio
import json
import os
import time
from types import SimpleNamespace

import pytest

from callboard.sources.agents_cli import watcher
from support import toy
from support.agents_cli import HERE, AgentsCli, attend, attention, now_iso, reset, row, status, upsert
from support.board import eventually, is_running, kill
from support.calls import environment_of, refused
from support.sharing import SharesBoard, shared
from support.transcripts import Transcript

pytestmark = pytest.mark.slow

DELIVERED = {"status": "delivered", "delivery": "receipt", "resolved": True}
UNKNOWN = {"status": "unknown", "delivery": "unconfirmed", "attempt": "2026-09-21T14:13:22.000Z"}


def of(feed, conversation, condition=lambda row: True):
    rows = lambda: [row for row in feed.sessions.values() if row["conversationId"] == conversation]  # noqa: E731
    return feed.wait(lambda: next(filter(condition, rows()), None), lambda: f" {rows()}")


def reason(feed, scope):
    said = (event for event in feed.events if event["type"] == "scope" and event["scope"] == scope)
    return next((event["reason"] for event in said if event["status"] == "stale"), None)


def test_five_windows_share_one_child_which_ends_with_its_tree(board):
    agents = AgentsCli(board, reset("box1", [row("a1")]))
    (agents.folder / "stubborn").touch()
    board.json("up")
    assert agents.calls() == []

    def tree_ends(pids):
        tree = [pids[role] for role in ("watcher", "child", "stray")]
        eventually(lambda: not any(map(is_running, tree)), "the watcher's tree to end")
        assert is_running(pids["daemon"])

    windows = [board.watch() for _ in range(5)]
    for window in windows:
        of(window, "a1")
    for window in windows:
        window.close()
    # As a window that reloads.
    with board.watch() as window:
        of(window, "a1")
    assert agents.calls() == [["feed", "watch", "--json"]]
    tree_ends(agents.pids())

    # One command is enough to want it.
    assert [each["title"] for each in board.json("ls")["sessions"]] == ["Task a1"]
    of(board.watch(), "a1")
    killed = agents.pids()
    kill(board.pid())
    of(board.feed, "a1")
    tree_ends(killed)
    assert len(agents.calls()) == 3
    assert not agents.overlaps()


def test_an_old_cli_is_asked_to_upgrade_and_one_that_is_switched_off_is_never_run(board):
    agents = AgentsCli(board)
    agents.script("feed watch", {"err": "error: too many arguments for 'feed'.", "code": 1})
    board.configure("[agents_cli]\nenabled = false")
    assert board.json("ls")["sessions"] == []
    assert agents.calls() == []
    board.configure("")
    feed = board.feed
    assert "Please upgrade" in feed.wait(lambda: reason(feed, "agents"))
    assert "Please upgrade" in feed.call("hosts/ls")["hosts"][-1]["reason"]
    assert sorted(agents.calls()) == [["devices", "list", "--json"], ["feed", "watch", "--json"]]


def test_what_is_lost_stays_stale_and_takes_no_answer_until_it_is_back(board):
    opening = [reset("box1", [row("a1")], [attention("a1")]), reset("box2", [row("b1", "box2")])]
    agents = AgentsCli(board, *opening)
    feed = board.feed
    key = board.ask(of(feed, "a1")["id"])["key"]
    agents.say(status("box1", "ssh exited 255"))
    of(feed, "a1", lambda row: row["stale"])
    assert not of(feed, "b1")["stale"]
    assert "ssh exited 255" in str(refused(feed, "answer", key=key, choice=["1"]))

    failure = b'{"v": 1, "type": "error", "scope": "", "error": "the hub went away"}\n'
    agents.open_with(failure)
    failed_at = time.monotonic()
    agents.say(failure)
    of(feed, "b1", lambda row: row["stale"])
    assert "the hub went away" in reason(feed, "agents:box2")
    eventually(lambda: len(agents.calls()) == 2 and not is_running(agents.pids()["watcher"]))
    eventually(lambda: board.log().count("the hub went away") == 2)
    agents.open_with(*opening)
    of(feed, "a1", lambda row: not row["stale"])
    # It paused for one second, and then for two.
    assert time.monotonic() - failed_at >= 3
    assert list(feed.asks) == [key]
    assert agents.calls("feed", "answer") == []


def test_a_child_that_falls_silent_is_ended_and_started_again(board, monkeypatch):
    agents, reasons = AgentsCli(board, reset("box1")), []

    class Program:
        env = board.env

        async def find(self):
            return str(agents.folder / "agents")

    async def take(event):
        # From here on, so that a slow start is no silence.
        monkeypatch.setattr(watcher, "SILENCE", 0.05)
        if reasons:
            asyncio.current_task().cancel()

    def lose(reason):
        monkeypatch.setattr(watcher, "SILENCE", 60)
        reasons.append((reason, is_running(agents.pids()["watcher"])))

    monkeypatch.setattr(watcher, "FIRST_PAUSE", 0)
    with pytest.raises(asyncio.CancelledError):
        asyncio.run(asyncio.wait_for(watcher.watch(Program(), board.root / "lock", take, lose), 60))
    assert reasons == [("`agents feed watch` stopped: it said nothing for 0.05 seconds", False)]
    assert len(agents.calls()) == 2 and not agents.overlaps()


class TestAnAnswerIsOneCommandWhoseJsonDecides(SharesBoard):
    """Each test answers a session of its own."""

    @shared
    def agents(board):
        names = ["sure", "late", "stale", "doubt", "torn", "beaten", "broken"]
        return AgentsCli(board, reset("box1", map(row, names), map(attention, names)))

    @pytest.fixture
    def key(self, board, agents):
        return lambda name: board.ask(of(board.feed, name)["id"])["key"]

    @pytest.fixture
    def sent(self, agents):
        return lambda name: [call[3:-1] for call in agents.calls("feed", "answer", f"box1/{name}/t1")]

    def test_delivered_is_confirmed_whatever_the_exit_code(self, board, agents, key, sent):
        sure, feed = key("sure"), board.watch()
        agents.script("feed answer", {"out": DELIVERED, "code": 1})
        assert board.json("answer", sure, "--choice", "2") == {"delivery": "confirmed"}
        assert refused(feed, "answer", key=sure, choice=["2"]).code == "stale_ask"
        assert sent("sure") == [["--choice", "9090"]]
        assert [event["resolution"] for event in feed.events if event["type"] == "ask.remove"] == ["answered"]

    def test_an_unknown_outcome_is_checked_and_not_sent_again(self, board, agents, key, sent):
        agents.script("feed answer", {"out": UNKNOWN}, {"out": DELIVERED | {"status": "already_answered"}})
        assert board.feed.call("answer", key=key("late"), text="$(id) 'x'") == {"delivery": "confirmed"}
        assert sent("late") == [["--text", "$(id) 'x'"], ["--check", "--attempt", UNKNOWN["attempt"]]]

    def test_an_ask_that_has_gone_is_stale(self, board, agents, key):
        agents.script("feed answer", {"out": {"status": "failed", "code": "stale", "reason": "gone"}})
        assert refused(board.feed, "answer", key=key("stale"), choice=["1"]).code == "stale_ask"

    def test_it_says_when_someone_else_answered_first(self, board, agents, key):
        agents.script("feed answer", {"out": DELIVERED | {"status": "already_answered"}})
        assert "answered first" in str(refused(board.feed, "answer", key=key("beaten"), choice=["1"]))

    def test_what_is_known_not_to_have_arrived_can_be_given_again(self, board, agents, key):
        no_rail = {"status": "failed", "code": "rail_failed", "reason": "no keystroke was sent"}
        agents.script("feed answer", {"out": no_rail}, {"out": DELIVERED})
        answer = {"key": key("broken"), "choice": ["1"]}
        assert "no keystroke" in str(refused(board.feed, "answer", **answer))
        assert board.feed.call("answer", **answer) == {"delivery": "confirmed"}

    def test_torn_json_is_unconfirmed(self, board, agents, key, sent):
        agents.script("feed answer", {"out": '{"status": "deli', "code": 1})
        assert board.feed.call("answer", key=key("torn"), choice=["1"]) == {"delivery": "unconfirmed"}
        assert sent("torn") == [["--choice", "8080"], ["--check"]]

    def test_an_unconfirmed_answer_is_not_sent_again_even_by_a_new_sidecar(self, board, agents, key, sent):
        doubt = key("doubt")
        agents.script("feed answer", {"out": UNKNOWN})
        assert board.json("answer", doubt, "--choice", "1", status=3) == {"delivery": "unconfirmed"}
        kill(board.pid())
        assert "earlier answer" in board.refusal("answer", doubt, "--choice", "1")["message"]
        assert [call[0] for call in sent("doubt")] == ["--choice", "--check", "--check"]


class TestRowsAndDevices(SharesBoard):
    """Each test that changes a row has one of its own."""

    HEALTH = {"reachable": True, "loadPercent": 25, "memFreeBytes": 1 << 30}
    DEVICES = [{"name": HERE}, {"name": "box1", "health": HEALTH}, {"name": "far", "autoSkip": "offline"}]

    @shared
    def agents(board):
        many = [row(f"n{number}") for number in range(300)]
        agents = AgentsCli(board, reset("box1", [*many, row("a1")]), reset(HERE, [row("h1", HERE)]))
        agents.script("devices list", {"out": TestRowsAndDevices.DEVICES})
        feed = board.feed
        feed.wait(lambda: len(feed.sessions) == 302)
        return agents

    @pytest.fixture
    def feed(self, board, agents):
        return board.feed

    def test_a_finished_row_can_be_marked_as_seen(self, agents, feed):
        agents.say(upsert(row("n1", status="idle", phase="idle")))
        session = of(feed, "n1", lambda row: row["unseen"])["id"]
        assert not feed.call("seen", session=session)["session"]["unseen"]

    def test_a_row_can_be_a_favourite(self, feed):
        assert feed.call("favourite", session="box1:a1")["session"]["favourite"]

    def test_a_running_row_is_neither_attached_nor_started_again(self, board, feed):
        session = of(feed, "n2")["id"]
        assert refused(feed, "attach", session=session).code == "not_supported"
        assert not feed.call("resume", session=session, env=board.env)["started"]

    def test_stop_runs_its_command_and_passes_a_failure_on(self, agents, feed):
        session, before = of(feed, "n3")["id"], len(agents.calls("ps"))
        agents.script("ps stop", {"err": "No live session n3.", "code": 1}, {})
        assert "No live session n3" in str(refused(feed, "stop", session=session))
        assert feed.call("stop", session=session)["session"]["state"] == "ended"
        feed.call("stop", session=of(feed, "h1")["id"])
        assert agents.calls("ps")[before + 1 :] == [["ps", "stop", "n3"], ["ps", "stop", "h1", "--local"]]

    def test_resume_fork_and_start_run_their_commands_in_terminals_of_ours(self, board, agents, feed):
        session = of(feed, "n4")["id"]
        agents.script("ps stop", {})
        feed.call("stop", session=session)
        for command in (
            ["resume", session],
            ["fork", session],
            ["start", "codex", "--host", "box1", "--no-tab"],
        ):
            board.wait_for_text(board.json(*command)["session"]["id"], "ready")
        assert not feed.call("resume", session=session, env=board.env)["started"]
        assert [" ".join(call) for call in agents.calls()[-3:]] == [
            "sessions resume n4 --device box1",
            "fork n4 --device box1",
            f"run codex --interactive --device box1 --cwd {board.project} --strategy balanced",
        ]

    def test_a_start_that_is_refused_runs_nothing(self, board, agents, feed):
        start, before = (
            {"harness": "codex", "host": "box1", "cwd": "/", "env": board.env},
            agents.calls("run"),
        )
        assert "--max-cost" in str(refused(feed, "start", **start, maxCost=1))
        assert refused(feed, "start", **start, name="self").code == "bad_name"
        assert agents.calls("run") == before

    def test_a_device_offers_agents_but_no_shell(self, board, feed):
        offered = feed.call("harnesses", host="box1", env=board.env)["harnesses"]
        assert {each["id"] for each in offered} & {"codex", "shell"} == {"codex"}

    def test_devices_are_listed_as_hosts(self, feed):
        hosts = [host for host in feed.call("hosts/ls")["hosts"] if host["source"] == "agents-cli"]
        assert [(host["name"], host["state"], host["load"], host["freeMemory"]) for host in hosts] == [
            ("box1", "live", 0.25, 1 << 30),
            ("far", "stale", None, None),
        ]

    def test_a_devices_switches_run_its_commands(self, agents, feed):
        for command in ("devices disable", "devices config", "devices enable"):
            agents.script(command, {})
        feed.call("hosts/ls")
        agents.script("devices list", {"out": [{"name": "box1", "config": {"autoLaunchEnabled": False}}]})
        assert feed.call("hosts/disable", name="box1")["hosts"][-1]["state"] == "disabled"
        feed.call("hosts/prefer", name="box1")
        agents.script("devices list", {"out": self.DEVICES})
        feed.call("hosts/enable", name="box1")
        assert [" ".join(call) for call in agents.calls("devices") if call[1] != "list"] == [
            "devices disable box1",
            "devices config box1 auto-launch.preferred on",
            "devices enable box1",
        ]


def carrying(agent, name, text, **more):
    """The row, with text for whoever has its terminal to type."""
    return agent | {"delivery": {"id": name, "sessionId": "a1", "text": text, "at": now_iso()} | more}


class TestAnAgentBehindATerminalOfOurs(SharesBoard):
    """Each fixture goes on from the one before it."""

    @shared
    def agents(board):
        return AgentsCli(board, reset("box1"), reset(HERE))

    @shared
    def listing(board):
        """The file in which editors tell agents-cli of their terminals."""
        listing = board.home / ".agents" / ".cache" / "terminals" / "live-terminals.json"
        listing.parent.mkdir(parents=True)
        listing.write_text('{"another-window": {"at": "then", "entries": []}}')
        return listing

    @shared
    def terminal(board, agents, listing):
        board.feed.catch_up()
        session = board.start("--", "agents", "run", "claude", env={"AGENT_SESSION_ID": "the-starter's"})
        board.wait_for_text(session, "ready")
        shown = board.show(session)
        windows = eventually(lambda: len(found := json.loads(listing.read_text())) == 2 and found)
        [entry] = [entry for window in windows.values() for entry in window["entries"]]
        return SimpleNamespace(session=session, pid=shown["pid"], env=environment_of(shown), entry=entry)

    @shared
    def rows(terminal):
        """agents-cli's row for our terminal, and one whose terminal on another device has the same id."""
        name = terminal.entry["terminalId"]
        ours = row("a1", observerTerminals=[{"device": HERE, "terminalId": name}])
        return SimpleNamespace(ours=ours, stranger=row("s1", terminalId=name))

    @shared
    def asking(board, agents, terminal, rows):
        agents.say(upsert(rows.ours), attend(attention("a1")), upsert(rows.stranger))
        feed, ask = board.feed, board.ask(terminal.session)
        stranger = of(feed, "s1")["id"]
        refusal = refused(feed, "send", session=terminal.session, text="Hello")
        return SimpleNamespace(ask=ask, stranger=stranger, cards=dict(feed.sessions), refusal=refusal)

    @shared
    def answered(board, agents, terminal, rows, asking):
        """agents-cli hands us the answer's keys twice."""
        update = carrying(rows.ours, "d1", "2", enter=True)
        agents.script("feed answer", {"out": DELIVERED, "say": [upsert(update), upsert(update)]})
        result = board.feed.call("answer", key=asking.ask["key"], choice=["2"])
        board.row(terminal.session, lambda row: row["state"] == "working")
        # Enter follows after a pause, and a sidecar that is killed meanwhile never presses it.
        eventually(lambda: agents.typed().endswith(b"\r"))
        return SimpleNamespace(update=update, result=result, typed=agents.typed())

    @shared
    def typed(board, agents, terminal, rows, answered):
        """A new sidecar gets those keys again, then some that are too old, and then two lines."""
        agents.open_with(reset("box1", [answered.update, rows.stranger]), reset(HERE))
        board.kill_sidecar()
        of(board.feed, "s1")
        late = carrying(rows.ours, "d2", "late", at=now_iso(-20))
        last = carrying(rows.ours, "d3", "a\x1b[201~\nb", enter=False)
        agents.say(upsert(late), upsert(last), upsert(rows.ours | {"status": "idle"}))
        eventually(lambda: agents.typed().endswith(b"b\x1b[201~"))
        board.finishes(terminal.session)
        return agents.typed()

    @shared
    def ended(board, agents, terminal, rows, typed):
        """Gives the ids of the cards, once agents-cli has the conversation as an earlier one."""
        board.json("stop", terminal.session)
        agents.say(upsert(row("a1", previous=True)), upsert(rows.stranger | {"title": "After"}))
        of(board.feed, "s1", lambda row: row["title"] == "After")
        return set(board.feed.sessions)

    def test_it_does_not_inherit_its_starters_identity(self, board, terminal):
        assert (terminal.env["AGENT_SESSION_ID"], terminal.env["AGENT_WORKSPACE_DIR"]) == (
            "",
            str(board.project),
        )

    def test_its_terminal_is_listed_for_agents_cli(self, terminal):
        entry = terminal.entry
        assert (entry["terminalId"], entry["pid"]) == (terminal.env["AGENT_TERMINAL_ID"], terminal.pid)

    def test_it_is_one_card_with_the_title_and_the_ask(self, terminal, asking):
        assert set(asking.cards) == {terminal.session, asking.stranger}
        assert (asking.cards[terminal.session]["title"], asking.ask["text"]) == ("Task a1", "Which port?")

    def test_no_prompt_is_typed_into_its_ask(self, asking):
        assert asking.refusal.code == "dialog_open"

    def test_we_type_its_answer(self, answered):
        assert answered.result == {"delivery": "confirmed"} and answered.typed == b"2\r"

    def test_nothing_is_typed_twice_or_late_or_past_the_end_of_a_paste(self, typed):
        assert typed == "2\r\x1b[200~a␛[201~\nb\x1b[201~".encode()

    def test_its_terminal_leaves_the_list_when_it_ends(self, listing, ended):
        eventually(lambda: list(json.loads(listing.read_text())) == ["another-window"])

    def test_its_ended_card_is_the_conversations_and_resumes_it(self, board, agents, terminal, asking, ended):
        session, feed = terminal.session, board.feed
        assert ended == {session, asking.stranger}
        assert feed.call("resume", session=session, env=board.env)["session"]["id"] == session
        eventually(lambda: agents.calls("sessions") == [["sessions", "resume", "a1", "--device", "box1"]])
        feed.call("stop", session=session)

    def test_an_agent_that_outlives_its_terminal_is_not_hidden_behind_it(
        self, board, agents, terminal, ended
    ):
        agents.say(upsert(row("h1", HERE, terminalId=terminal.entry["terminalId"], pid=os.getpid())))
        assert of(board.feed, "h1")["id"] != terminal.session


def test_a_harness_that_we_read_keeps_its_own_asks_and_no_text_approves_its_dialog(board):
    agents = AgentsCli(board, reset(HERE))
    board.configure(toy.CONFIG)
    feed, session = board.feed, board.start("toy")
    board.wait(session, "idle")
    ours = row("a1", HERE, kind="toy", terminalId=f"callboard-{session}")

    def deliver(name, text):
        agents.say(
            upsert(ours | {"delivery": {"id": name, "sessionId": "a1", "text": text, "at": now_iso()}})
        )

    agents.say(upsert(ours), attend(attention("a1", HERE, kind="declared")))
    assert board.ask(session)["kind"] == "declared"
    deliver("d1", "ask one two")
    key = board.ask(session, "permission")["key"]
    agents.say(attend(attention("a1", HERE, "t2", kind="permission")))
    deliver("d2", "Please don't")
    board.row(session, lambda row: "Enter would approve" in str(row["card"]["warnings"]))
    assert (list(feed.sessions), list(feed.asks)) == ([session], [key])
    deliver("d3", "2")
    feed.wait(lambda: [ask for ask in feed.asks.values() if ask["detail"] == "two"])
    assert (board.project / "acts.log").read_text() == "prompt ask one two\ndenied one\n"


def test_a_conversation_of_ours_is_one_card_by_its_id_alone(board):
    saved = Transcript(board.home, board.project)
    saved.write(saved.prompt("Mend the parser"), saved.reply("Mended."))
    twin = row(saved.id, HERE)
    agents = AgentsCli(board, reset(HERE, [twin | {"previous": True}]))
    board.configure('[harness.claude]\ncommand = ["sh", "-c", "cat", "sh"]')
    feed = board.feed
    of(feed, saved.id)
    session = feed.call("resume", session=saved.id, env=board.env)["session"]["id"]
    feed.wait(lambda: list(feed.sessions) == [session])
    agents.say(upsert(twin), attend(attention(saved.id, HERE, kind="declared")))
    board.ask(session, "declared")
    assert list(feed.sessions) == [session]


def test_a_device_is_given_the_usual_arguments_of_a_start_that_has_none(board):
    agents = AgentsCli(board, reset("box1", [row("a1")]))
    agents.script("devices list", {"out": [{"name": HERE}, {"name": "box1"}]})
    of(feed := board.feed, "a1")
    usual = {"codex": ["--search"], "claude": ["--verbose"]}
    for args, expected in (([], "--search"), (["--own"], "--own")):
        start = {"harness": "codex", "host": "box1", "cwd": "/", "env": board.env, "args": args}
        board.wait_for_text(feed.call("start", **start, usualArgs=usual)["session"]["id"], "ready")
        assert {"--search", "--verbose", "--own"} & set(agents.calls("run")[-1]) == {expected}
