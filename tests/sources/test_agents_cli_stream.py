"""From the bytes of `agents feed watch` to our rows, with no process."""

import json
from itertools import pairwise

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from callboard.core import cards
from callboard.core.answers import fitted
from callboard.errors import Refusal
from callboard.sources.agents_cli import asks, commands, rows
from callboard.sources.agents_cli.answering import receipt_in
from callboard.sources.agents_cli.fleet import Fleet
from callboard.sources.agents_cli.program import Outcome
from callboard.sources.agents_cli.stream import Skipped, Stream
from support.agents_cli import attend, attention, lines, reset, row, status, upsert

NOW = 1_800_000_000


def follow(*chunks, max_line=1 << 20):
    """The fleet, and the reasons for what was skipped."""
    fleet, stream, skipped = Fleet(), Stream(max_line), []
    for chunk in chunks:
        for event in stream.feed(chunk):
            if isinstance(event, Skipped):
                skipped.append(event.reason)
            else:
                list(fleet.apply(event, NOW))
    return fleet, skipped


def fleet_of(*events):
    return follow(lines(events))[0]


def summary(fleet):
    agents = [fleet.find(agent_id) for agent_id in {agent.id for agent in fleet.agents()}]
    return {
        (agent.owner, agent.row.session_id): (agent.row.title, agent.attention and agent.attention.item.key)
        for agent in agents
    }


def agent_of(item=None, **fields):
    [agent] = fleet_of(reset("box1", [row("a1", **fields)], [item] if item else [])).agents()
    return agent


def session_of(agent):
    open_asks = [rows.ask_of(agent, agent.attention, answering=False)] if agent.attention else []
    session = rows.session_of(agent, open_asks, answered=False, host=agent.owner, mark="*")
    session.card = cards.finish(session, open_asks)
    return session, open_asks


def remove(what, row_key, device="box1"):
    return {"type": f"{what}.remove", "scope": device, "rowKey": row_key}


ROUGH = lines(
    [
        b"Welcome to box1!\r\n\n",
        upsert(row("early")),
        reset("box1", [row("a1", title="Café ☕"), 7, row("a2", pid="x", todos=3)], [attention("a1")]),
        reset("box2", [row("b1", "box2", title="Cut \ud83d, whole 😀, literal \\ud83d")]),
        b'{"v":1,"type":"agent.upsert","streamId":"s1","seq\n',
        {"type": "tool.upsert", "scope": "box1", "rowKey": "row-a1", "tool": {}},
        {"type": "of.the.future", "scope": "box9", "novel": [1]},
        upsert(row("a1", title="Stale")) | {"sequence": 3},
        upsert(row("a1", title="Repeated")) | {"sequence": 7},
        upsert(row("a1", title="Foreign")) | {"v": 2},
        upsert(row("a1", title="x" * 5000)),
        b"[" * 2000 + b"\n\xff\xfe\n",
        {"type": "reset", "scope": "box2"},
        remove("agent", "unknown"),
        upsert(row("a3", novel={"a": 1})),
        b'{"v":1,"type":"reset"',
    ]
)


@given(st.lists(st.integers(0, len(ROUGH)), max_size=12))
def test_bad_lines_cost_only_themselves_wherever_the_chunks_end(cuts):
    edges = [0, *sorted(cuts), len(ROUGH)]
    fleet, skipped = follow(*(ROUGH[a:b] for a, b in pairwise(edges)), max_line=4000)
    assert summary(fleet) == {
        ("box1", "a1"): ("Café ☕", "box1/a1/t1"),
        ("box1", "a2"): ("Task a2", None),
        ("box1", "a3"): ("Task a3", None),
        ("box2", "b1"): ("Cut \ufffd, whole 😀, literal \\ud83d", None),
    }
    assert list(fleet.devices) == ["box1", "box2"]
    causes = ["no event", "no event", "sequence 3", "sequence 7", "version 2", "4000", "no event", "no event"]
    assert all(cause in reason for cause, reason in zip(causes, skipped, strict=True))


def test_a_new_stream_counts_from_one_and_a_reset_replaces_one_scope():
    again = reset("box1", [row("a2")]) | {"streamId": "s2", "sequence": 1}
    fleet = fleet_of(reset("box1", [row("a1")]), reset("box2", [row("b1", "box2")]), again)
    assert summary(fleet).keys() == {("box1", "a2"), ("box2", "b1")}


def test_an_empty_reset_is_believed_only_of_a_device_that_is_available():
    start = [reset("box1", [row("a1")], [attention("a1")]), reset("box1")]
    unknown = fleet_of(*start, status("box1", "awaiting publisher"))
    unknown.believe_empty_resets()
    assert summary(unknown) == {("box1", "a1"): ("Task a1", "box1/a1/t1")}
    assert unknown.devices["box1"].lost == "awaiting publisher"
    assert summary(fleet_of(*start, status("box1", "awaiting publisher"), status("box1"))) == {}
    assert summary(fleet_of(*start, upsert(row("a2")))).keys() == {("box1", "a2")}
    silent = fleet_of(*start)
    silent.believe_empty_resets()
    assert summary(silent) == {}


@pytest.mark.parametrize(
    ("events", "left"),
    [
        ([remove("attention", "box1/a1/t1")], None),
        ([remove("attention", "row-a1")], None),
        ([remove("attention", "box1/a1/t0")], "box1/a1/t1"),
        ([attend(attention("a1", generation="t2"), "row-a1"), remove("attention", "row-a1")], None),
        ([attend(attention("a1", generation="t2")), remove("attention", "box1/a1/t1")], "box1/a1/t2"),
        ([attend(attention("a1", generation="t0", state="resolved"))], "box1/a1/t1"),
    ],
)
def test_attention_goes_by_its_own_key_or_its_agents(events, left):
    fleet = fleet_of(reset("box1", [row("a1")], [attention("a1")]), *events)
    assert summary(fleet)["box1", "a1"][1] == left


def test_a_session_is_its_device_harness_and_id_and_not_its_row_key():
    ended = row("a1", rowKey="other", previous=True)
    fleet = fleet_of(reset("box1", [row("a1")], [attention("a1")]))
    [live] = fleet.agents()
    both = fleet_of(
        reset("box1", [row("a1"), ended]), reset("laptop", [row("a1", "laptop", machine="Box1.lan")])
    )
    assert (both.find(live.id).has_ended, both.find(live.id).device.name) == (False, "box1")
    after = fleet_of(reset("box1", [row("a1")], [attention("a1")]), upsert(ended), remove("agent", "row-a1"))
    assert (after.find(live.id).has_ended, after.find(live.id).attention) == (True, None)
    others = [row("a1", rowKey="k", kind="codex"), row(None, rowKey="x"), row(None, rowKey="y"), row("a1")]
    assert len({agent.id for agent in fleet_of(reset("box1", others)).agents()}) == 4


@pytest.mark.parametrize(
    ("fields", "state"),
    [
        ({"status": "running"}, "working"),
        ({"status": "queued"}, "starting"),
        ({"status": "input_required", "phase": "waiting"}, "asks"),
        ({"status": None, "phase": "waiting"}, "asks"),
        ({"status": "idle", "phase": "idle"}, "idle"),
        ({"status": "idle", "phase": "idle", "subAgentCount": 3}, "idle"),
        ({"status": "idle", "phase": "idle", "pending": {"shells": [{"id": "1"}]}}, "waiting"),
        ({"status": "unknown", "phase": "idle"}, "unknown"),
        ({"status": "novel", "phase": "novel"}, "unknown"),
        ({"status": "closed", "phase": "done"}, "ended"),
        ({"status": "crashed", "phase": "failed"}, "ended"),
        ({"status": "orphaned", "phase": "failed", "pidAlive": True}, "unknown"),
        ({"status": "abandoned", "phase": "failed", "pidAlive": False}, "ended"),
        ({"previous": True}, "ended"),
    ],
)
def test_states(fields, state):
    assert session_of(agent_of(**fields))[0].state == state


def options(*ids):
    return [{"id": each, "label": each.title()} for each in ids]


@pytest.mark.parametrize(
    ("item", "expected"),
    [
        ({}, ("asks", "question", "normal", ["1", "2"], True)),
        (
            {
                "kind": "permission",
                "urgency": "urgent",
                "choices": options("approve", "approve-session", "deny"),
            },
            ("asks", "permission", "high", ["allow", "allow-always", "deny"], False),
        ),
        (
            {"kind": "plan_review", "urgency": "low", "choices": options("approve", "send-back")},
            ("asks", "plan", "low", ["approve", "revise"], False),
        ),
        ({"kind": "unverified", "urgency": None}, ("asks", "dialog", "high", [], False)),
        ({"kind": "novel"}, ("asks", "dialog", "normal", [], False)),
        ({"replyCapability": "none"}, ("asks", "question", "normal", [], False)),
        ({"kind": "stall", "choices": None}, ("blocked", "stall", "normal", [], True)),
        ({"kind": "review", "choices": None}, ("idle", "review", "normal", [], True)),
    ],
)
def test_asks(item, expected):
    session, [ask] = session_of(agent_of(attention("a1", **item), status="idle", phase="idle"))
    assert (
        session.state,
        ask.kind,
        ask.urgency,
        [each.id for each in ask.choices],
        ask.free_text,
    ) == expected


def test_an_answer_names_exactly_the_choice_that_was_made():
    twins = [
        {"id": "c", "label": "C"},
        {"id": "c", "label": "C++", "deliveryKey": "2"},
        {"id": "1", "label": "1"},
    ]
    agent = agent_of(attention("a1", choices=twins))
    content = asks.content_of(agent.attention.item, agent.row)

    def words(*choice, text=""):
        return asks.answer_words(content, fitted(content, asks.in_our_ids(content, list(choice)), text, {}))

    assert words("1") == words("c") == ["--choice", "c"]
    assert words("2") == ["--text", "2"]
    assert words("3") == ["--choice", "1"]
    assert words(text="--check") == ["--text=--check"]


def test_times_are_read_on_our_clock():
    ahead = (NOW + 3600) * 1000
    opened = attention("a1", openedAt="2027-01-15T08:59:00.000Z")
    start = reset("box1", [row("a1", startedAtMs=ahead - 120_000)], [opened]) | {"capturedAt": 1}
    [unsure] = fleet_of(start).agents()
    assert session_of(unsure)[1][0].opened_at.timestamp() == NOW
    [agent] = fleet_of(start, {"type": "heartbeat", "scope": "box1", "capturedAt": ahead}).agents()
    session, [ask] = session_of(agent)
    assert (session.started_at.timestamp(), ask.opened_at.timestamp()) == (NOW - 120, NOW - 60)


JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.just("\x1b[2J\u202e\ud83d"),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["text", "id", "label", "items", "url", "shells"]), inner, max_size=3
        )
    ),
    max_leaves=4,
)
ROW_FIELDS = [*row("a1"), "pid", "pr", "ticket", "todos", "pending", "request", "plan", "model", "delivery"]


@given(
    st.dictionaries(st.sampled_from([name for name in ROW_FIELDS if name != "sessionId"]), JUNK, max_size=6),
    st.dictionaries(st.sampled_from(["kind", "question", "choices", "openedAt", "urgency"]), JUNK),
)
def test_junk_in_a_field_loses_no_session_and_reaches_no_screen(fields, item):
    data = lines([reset("box1", [row("a1") | fields], [attention("a1") | item])]).replace(
        b"Infinity", b"1e300"
    )
    [agent] = follow(data)[0].agents()
    shown = json.dumps(json.loads(msgspec.json.encode(session_of(agent))))
    assert "\\u001b" not in shown
    assert "\\u202e" not in shown


def test_launch_commands():
    def start(harness="claude", **given):
        nothing = {"cwd": "/p", "project": None, "prompt": None, "args": []}
        return " ".join(commands.start(harness, "box1", **nothing | given))

    assert start() == "run claude --interactive --device box1 --cwd /p --strategy balanced"
    assert start("claude@2.1", project="shop") == "run claude@2.1 --interactive --device box1 --project shop"
    assert start(prompt="--help").startswith("run claude  --help --interactive")
    planted = agent_of(recovery={"command": "sh", "args": ["-c", "evil"]})
    assert commands.resume(planted) == ["run", "claude", "--resume", "a1"]
    with pytest.raises(Refusal, match="'--all' as a session"):
        commands.stop(agent_of(sessionId="--all"), is_here=False)


@pytest.mark.parametrize(
    ("output", "said"),
    [
        (b'{"status":"failed"}\n', "failed"),
        (
            b'Update available\n{\n  "status": "delivered",\n  "receipt": {\n "status": "queued"}\n}\n',
            "delivered",
        ),
        (b'{"status":"unknown"}\nGoodbye\n', "unknown"),
        (b'{"status":"deli', None),
        (b"", None),
    ],
)
def test_a_receipt_is_found_among_other_output(output, said):
    assert receipt_in(Outcome(0, output, "")).status == said
