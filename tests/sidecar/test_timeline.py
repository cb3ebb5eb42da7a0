"""Who did what."""

import asyncio
import json
import sqlite3
from datetime import UTC, datetime

import pytest

from callboard.core.activity import Activity
from callboard.store import activity
from callboard.store.database import Store
from support.programs import ScriptedProgram, report

SECRET = "hunter2-is-secret"


def told(events):
    return [(each["kind"], each["verb"] or each["text"], each["actor"]["kind"]) for each in reversed(events)]


@pytest.mark.slow
def test_it_tells_who_did_what_and_keeps_no_secret(board):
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
    events = board.json("timeline")["events"]
    assert told(events) == [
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
    stored = sqlite3.connect(board.callboard_home / "state" / "callboard.db").execute(
        "SELECT * FROM activity"
    )
    assert SECRET not in str(stored.fetchall())
    heard = [each["activity"] for each in feed.events if each["type"] == "activity"]
    assert events[7] in heard

    def only(*filters):
        return told(board.json("timeline", *filters)["events"])

    assert only("--actor", "agent", "--kind", "change") == [("change", "start", "agent")]
    assert only(child, "--actor", agent.id) == [("change", "start", "agent")]
    assert only("agent", "--verb", "type,attach", "--since", "1h") == [
        ("change", "attach", "person"),
        ("change", "type", "person"),
    ]
    assert only("--since", "2999-01-01") == []
    assert board.refusal("timeline", "--since", "soon")["code"] == "bad_time"
    for filters in (["--verb", "dance"], ["--cursor", "x"], ["--limit", 0]):
        assert board.refusal("timeline", *filters, status=2)["code"] == "bad_params"
    assert "refusal" in board.refusal("timeline", "--kind", "refused", status=2)["message"]
    lines = [" ".join(line.split()) for line in board.run("timeline", "agent").stdout.splitlines()]
    assert any("agent agent agent refused (forbidden) answer" in line for line in lines)

    board.json("stop", agent.id)
    board.json("rm", agent.id)
    assert only(agent.id, "--kind", "ask") == [("ask", "", "callboard")]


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
