"""The reducer that keeps a window's copy of the feed, alone in Node."""

import json
import subprocess

import pytest

from support.tools import ROOT, need

REPLAY = """
const feed = new module.exports.Feed({ fire() {} });
JSON.parse(process.argv[1]).forEach((event) => feed.apply(event));
const rows = [...feed.sessions].map(([id, { stale }]) => [id, stale ? "stale" : "live"]);
const sessions = Object.fromEntries(rows);
console.log(JSON.stringify({ sessions, asks: [...feed.asks.keys()], lost: Object.fromEntries(feed.lost) }));
"""


@pytest.fixture(scope="module")
def after():
    command = [ROOT / "node_modules/.bin/esbuild", "--format=cjs", ROOT / "extension/views/shared/feed.ts"]
    source = "const module = {};\n" + subprocess.check_output(command, text=True) + REPLAY
    return lambda *events: json.loads(
        subprocess.check_output([need("node"), "-e", f"{{{source}}}", json.dumps(events)])
    )


def event(kind, sequence, scope="local", stream="first", **fields):
    return {"type": kind, "scope": scope, "streamId": stream, "sequence": sequence, **fields}


def reset(*ids, asks=(), **where):
    return event(
        "reset", 0, sessions=[{"id": each} for each in ids], asks=[{"key": key} for key in asks], **where
    )


def test_a_reset_replaces_its_own_scope_alone(after):
    feed = after(
        reset("here"), reset("old", asks=["k"], scope="box"), reset("new", scope="box", stream="second")
    )
    assert (feed["sessions"], feed["asks"]) == ({"here": "live", "new": "live"}, [])


def test_an_event_that_is_late_or_of_an_earlier_stream_changes_nothing(after):
    opened = event("ask.upsert", 2, ask={"key": "k"})
    late, earlier = event("ask.remove", 1, key="k"), event("ask.remove", 3, stream="other", key="k")
    assert after(reset("a"), opened, late, earlier)["asks"] == ["k"]


def test_a_lost_scope_keeps_its_asks(after):
    feed = after(
        reset("a", asks=["k"], scope="box"), event("scope", 1, "box", status="stale", reason="No route")
    )
    assert (feed["asks"], feed["lost"]) == (["k"], {"box": "No route"})


def test_after_a_new_connection_another_scope_is_stale_until_the_next_heartbeat_ends_it(after):
    again = [reset("a"), reset("b", scope="box"), reset("a", stream="second")]
    assert after(*again)["sessions"] == {"a": "live", "b": "stale"}
    assert after(*again, event("heartbeat", 1, stream="second"))["sessions"] == {"a": "live"}
