"""Who did what."""

import asyncio
import json
import sqlite3
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from callboard.core.activity import Activity
from callboard.store import activity
from callboard.store.database import Store
from support.programs import ScriptedProgram, report
from support.sharing import SharesBoard, shared

SECRET = "hunter2-is-secret"


def told(events):
    return [(each["kind"], each["verb"] or each["text"], each["actor"]["kind"]) for each in reversed(events)]


def only(board, *filters):
    return told(board.json("timeline", *filters)["events"])


@pytest.mark.slow
class TestATimeline(SharesBoard):
    @shared
    def seen(board):
        """A person, an agent and a stranger pass a secret to each verb. Then the sidecar is killed."""
        agent = ScriptedProgram(board, "--name", "agent", env={"API_KEY": SECRET})
        env, feed = agent.environment(), board.feed
        agent.say(report("blocked", "Password?", kind="permission"))
        key = board.ask(agent.id)["key"]
        assert board.refusal("answer", key, "--text", SECRET, env=env)["code"] == "forbidden"
        feed.request("answer", key=key, text=SECRET)
        agent.wait_to_hear(SECRET.encode() + b"\r")
        agent.say(report("working"))
        feed.result()
        board.json("type", agent.id, SECRET)
        board.json("ls")
        child = board.start("--", "sh", "-c", f": {SECRET}; exec cat", env=env, cwd=agent.folder)
        board.refusal("ls", env={"CALLBOARD_TOKEN": f"{agent.id}.{SECRET}"})
        feed.catch_up()
        board.kill_sidecar()
        return SimpleNamespace(agent=agent.id, child=child, feed=feed.events)

    def test_it_tells_who_did_what_and_outlives_the_sidecar(self, board, seen):
        assert only(board) == [
            ("change", "start", "person"),
            ("state", "unknown", "callboard"),
            ("change", "attach", "person"),
            ("ask", "Password?", "callboard"),
            ("state", "asks", "callboard"),
            ("refusal", "answer", "agent"),
            ("change", "answer", "person"),
            ("resolution", "Its permission ask: answered", "callboard"),
            ("state", "working", "callboard"),
            ("change", "type", "person"),
            ("change", "start", "agent"),
            ("state", "unknown", "callboard"),
            ("refusal", "initialize", "unknown"),
        ]

    def test_it_stores_no_secret(self, board, seen):
        database = sqlite3.connect(board.callboard_home / "state" / "callboard.db")
        stored = database.execute("SELECT * FROM activity").fetchall()
        assert stored and SECRET not in str(stored)

    def test_the_feed_carries_its_events(self, board, seen):
        heard = [each["activity"] for each in seen.feed if each["type"] == "activity"]
        assert board.json("timeline")["events"][7] in heard

    def test_it_is_filtered_by_session_actor_kind_verb_and_time(self, board, seen):
        assert only(board, "--actor", "agent", "--kind", "change") == [("change", "start", "agent")]
        assert only(board, seen.child, "--actor", seen.agent) == [("change", "start", "agent")]
        typing = only(board, "agent", "--verb", "type,attach", "--since", "1h")
        assert typing == [("change", "attach", "person"), ("change", "type", "person")]
        assert only(board, "--since", "2999-01-01") == []

    def test_a_bad_filter_is_refused(self, board):
        assert board.refusal("timeline", "--since", "soon")["code"] == "bad_time"
        for filters in (["--verb", "dance"], ["--cursor", "x"], ["--limit", 0]):
            assert board.refusal("timeline", *filters, status=2)["code"] == "bad_params"
        assert "refusal" in board.refusal("timeline", "--kind", "refused", status=2)["message"]

    def test_a_printed_refusal_says_who_and_why(self, board, seen):
        lines = [" ".join(line.split()) for line in board.run("timeline", "agent").stdout.splitlines()]
        assert any("agent agent agent refused (forbidden) answer" in line for line in lines)


@pytest.mark.slow
def test_removing_a_session_removes_the_text_of_its_asks(board):
    agent = ScriptedProgram(board)
    agent.say(report("blocked", "Password?", kind="permission"))
    board.ask(agent.id)
    assert only(board, agent.id, "--kind", "ask") == [("ask", "Password?", "callboard")]
    board.json("stop", agent.id)
    board.json("rm", agent.id)
    assert only(board, agent.id, "--kind", "ask") == [("ask", "", "callboard")]


@pytest.mark.slow
def test_pages_hold_while_events_arrive_and_export_has_them_all(board):
    session, rpc = board.start("--", "cat"), board.rpc()
    for number in range(1100):
        rpc.call("rename", session=session, name=f"name {number}")
    names, cursor = [], None
    while True:
        page = rpc.call("timeline", verb=["rename"], limit=275, cursor=cursor)
        names += [event["details"]["name"] for event in page["events"]]
        rpc.call("rename", session=session, name="meanwhile")
        if (cursor := page["cursor"]) is None:
            break
    assert names == [f"name {number}" for number in reversed(range(1100))]

    rpc.call("notes/add", text="A note")
    board.json("export", "--output", "all.json")
    whole = json.loads((board.project / "all.json").read_text())
    assert [event["id"] for event in whole["events"]] == list(range(1107, 0, -1))
    assert (whole["sessions"][0]["id"], whole["notes"]["text"]) == (session, "A note")
    assert board.refusal("export", "--output", "no/such/folder")["code"] == "write_failed"


def test_only_the_newest_are_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(activity, "MOST_EVENTS", 10)
    monkeypatch.setattr(activity, "EVENTS_PER_PRUNE", 5)
    log = activity.ActivityLog(Store(tmp_path / "db"))
    for _ in range(30):
        log.put(Activity(at=datetime.now(UTC), kind="state"))
    assert [event.id for event in log.newest(activity.Query(), 100)] == list(range(30, 20, -1))


def test_a_search_goes_in_steps_and_misses_nothing_between_them(tmp_path, monkeypatch):
    monkeypatch.setattr(activity, "EVENTS_PER_STEP", 4)
    log = activity.ActivityLog(Store(tmp_path / "db"))
    for number in range(21):
        log.put(Activity(at=datetime.now(UTC), kind="state" if number % 3 else "ask"))

    async def check():
        for before in (None, *range(24)):
            for kinds, limit in (([], 100), ([], 8), (["ask"], 3), (["merged"], 1)):
                query = activity.Query(before=before, kinds=kinds)
                assert await log.search(query, limit) == log.newest(query, limit)
        search, turns = asyncio.ensure_future(log.search(activity.Query(kinds=["merged"]), 1)), 0
        while not search.done():
            turns += 1
            await asyncio.sleep(0)
        assert turns > 5

    asyncio.run(check())
