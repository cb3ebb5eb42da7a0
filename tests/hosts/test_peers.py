"""Hosts that say what no sound sidecar of this version would, or whose clocks are wrong."""

import time
from datetime import datetime

import pytest

from support import agents_cli
from support.board import eventually
from support.peer import Peers, stamp
from support.programs import ScriptedProgram, report

pytestmark = pytest.mark.slow


@pytest.fixture
def scene(board):
    """A real row and ask to make others from, and the means to add hosts."""
    peers = Peers(board)
    local = ScriptedProgram(board)
    local.say(report("blocked", "Here?"))
    ask = board.ask(local.id)
    return peers, board.show(local.id), ask


def test_bad_input_from_a_host_touches_no_other_scope(board, scene):
    peers, row, ask = scene
    feed, theirs, key = board.feed, f"box:{row['id']}", f"box:{ask['key']}"
    newer = {"state": "dreaming", "novel": [1], "work": {"made": [{"kind": "hologram"}]}}
    peer = peers.add("box", [row | newer, {"id": "half"}, 7], [ask | {"kind": "riddle"}], version="9.0")
    feed.catch_up()
    assert (feed.sessions[theirs]["state"], feed.asks[key]["kind"]) == ("unknown", "dialog")

    def titled(title):
        return row | {"title": title}

    before = len(feed.events)
    peer.event("session.upsert", session=titled("repeated"), sequence=peer.sequence)
    peer.event("session.upsert", session=titled("old"), sequence=0)
    peer.event("session.upsert", session=titled("of another stream"), streamId="other")
    peer.event("session.upsert", session=titled("of its own host"), scope="ssh:third")
    peer.event("reset", sessions=[], asks=[], scope="ssh:third")
    peer.event("session.upsert", session=row | {"startedAt": "0001-01-01T00:00:00+14:00"})
    peer.event("session.upsert", session=None)
    peer.event("session.remove", id=["x"])
    peer.event("hologram", depth=3)
    peer.say(id=1000, result={})
    peer.say(id=1, method="stop", params={"session": row["id"]})
    peer.say(method="notice/show", params={"sessionId": row["id"], "title": "x", "text": "y"})
    peer.send_raw(b"[]")
    peer.socket.sendall(b"You have mail.\n")
    peer.event("session.upsert", session=titled("good") | {"scope": "local", "host": row["host"]})
    feed.wait(lambda: feed.sessions[theirs]["title"] == "good")
    heard = [event for event in feed.events[before:] if event["type"] not in ("activity", "heartbeat")]
    assert [(event["scope"], event["session"]["host"]) for event in heard] == [("ssh:box", "box")]

    refusal = board.refusal("text", theirs)
    assert refusal["code"] == "old_callboard" and "9.0, and that has no `text`" in refusal["message"]

    # An answer that the link takes with it is not sent again.
    answering = board.popen("answer", key, "--text", "Yes", "--json")
    assert peer.expect("answer")["params"] == {"key": ask["key"], "text": "Yes"}
    peer.socket.sendall(b'Content-Length: 60\r\n\r\n{"jsonrpc":"2.0","method":"feed/ev')
    peer.event("heartbeat")
    assert (answering.wait(60), answering.stdout.read()) == (3, b'{"delivery": "unconfirmed"}\n')
    board.row(theirs, lambda row: row["stale"])
    assert "box sent a torn message." in [event.get("reason") for event in feed.events]

    peer = peers.accept("box")
    peer.join([row], [])
    board.row(theirs, lambda row: not row["stale"])
    peer.event("heartbeat", v=2)
    feed.wait(lambda: any("version 2 of the feed" in event.get("reason", "") for event in feed.events))
    with pytest.raises(ConnectionError):
        peer.message()
    assert (feed.sessions[row["id"]], feed.asks) == (row, {ask["key"]: ask})


def test_a_session_that_agents_cli_knows_too_is_one_card_and_none_of_its_asks_is_missed(board):
    agents, peers = agents_cli.AgentsCli(board), Peers(board)
    local = board.show(ScriptedProgram(board).id)
    row, theirs = local | {"conversationId": "a1"}, f"box:{local['id']}"
    twin = agents_cli.row("a1", "box", terminalId=f"callboard-{local['id']}")
    agents.open_with(agents_cli.reset("box", [twin]))
    feed = board.feed

    def shows(*scopes):
        def found():
            return sorted(each["scope"] for each in feed.sessions.values() if each["conversationId"] == "a1")

        feed.wait(lambda: found() == list(scopes), lambda: f" {found()}")

    def item(generation, **fields):
        agents.say(agents_cli.attend(agents_cli.attention("a1", "box", generation, **fields)))

    shows("agents:box")
    peer = peers.add("box", [row])
    shows("ssh:box")
    item("t1", kind="declared")
    shows("agents:box", "ssh:box")
    # The host would tell of this one itself, for as long as it can.
    item("t2")
    shows("ssh:box")
    peer.close()
    shows("agents:box", "ssh:box")
    assert [ask["text"] for ask in feed.asks.values()] == ["Which port?"]

    # Each try that fails doubles the pause, from a quarter of a second.
    peers.accept("box").close()
    failed_at = time.monotonic()
    peer = peers.accept("box")
    assert time.monotonic() - failed_at >= 0.5
    item("t2", state="resolved")
    peer.join([row | {"state": "ended"}], [])
    board.row(theirs, lambda row: row["state"] == "ended")
    # agents-cli has yet to notice that it ended.
    shows("ssh:box")


def test_clocks_that_differ_spoil_neither_waits_nor_order(board, scene):
    peers, row, here = scene
    feed, opened = board.feed, datetime.fromisoformat(here["openedAt"]).timestamp()
    feed.call("window/update", focused=True)

    def ask(key, at):
        return here | {"key": key, "openedAt": stamp(at)}

    def waits():
        return {ask["key"]: ask["openedAt"] for ask in feed.call("asks")["asks"]}

    fast = peers.add("fast", [row], [ask("before", opened - 100 + 3600)], ahead=3600)
    slow = peers.add("slow", [row], [ask("after", opened + 100 - 86400)], ahead=-86400)
    assert list(waits()) == ["fast:before", here["key"], "slow:after"]
    assert datetime.fromisoformat(waits()["fast:before"]).timestamp() == pytest.approx(opened - 100, abs=10)

    # Its clock is put right while the link is up.
    slow.ahead = 0
    slow.event("heartbeat", at=stamp(time.time()))
    slow.give_vitals()
    slow.reset([row], [ask("earliest", opened - 200)])
    feed.wait(lambda: "slow:earliest" in feed.asks)
    assert list(waits()) == ["slow:earliest", "fast:before", here["key"]]

    # What opens while a link is down is told of once it is back, and what was there before is not.
    fast.close()
    board.row(f"fast:{row['id']}", lambda row: row["stale"])
    feed.notifications.clear()
    fast = peers.accept("fast", ahead=3600)
    fast.join([row], [ask("before", opened - 100 + 3600), ask("meanwhile", time.time() + 3600 + 10)])
    assert eventually(feed.notices) and [notice["askKey"] for notice in feed.notices()] == ["fast:meanwhile"]


def test_a_huge_reset_leaves_the_same_board_as_a_small_one(board, scene):
    peers, row, ask = scene
    many = [row | {"id": f"{number:08x}"} for number in range(400)]
    peer, feed = peers.add("box", many[:300], [ask | {"sessionId": many[0]["id"]}]), board.feed
    peer.close()
    feed.wait(lambda: sum(each["stale"] for each in feed.sessions.values()) == 300)
    peer = peers.accept("box")
    peer.join(many[100:], [ask | {"key": "new", "sessionId": many[-1]["id"]}])
    expected = {row["id"], *(f"box:{each['id']}" for each in many[100:])}
    feed.wait(lambda: set(feed.sessions) == expected)
    assert set(feed.asks) == {ask["key"], "box:new"}
    assert not any(each["stale"] for each in feed.sessions.values())
