"""What must hold for any input, parser by parser. The property tests and `scripts/fuzz` both run these."""

import asyncio
import contextlib
import json
import tempfile
from pathlib import Path

import msgspec

from callboard.core import cards, status_report
from callboard.core.text import has_control
from callboard.server.protocol import Protocol
from callboard.sources.agents_cli import rows
from callboard.sources.agents_cli.fleet import Fleet
from callboard.sources.agents_cli.stream import Skipped, Stream
from callboard.sources.hosts import messages
from callboard.system import framing
from callboard.terminal.screen import Screen, Theme, default_engine
from history.conftest import Library
from support import agents_cli
from support.programs import report
from support.transcripts import FOLDERS, RECORDED

# By name: the check, and sound inputs to start from.
TARGETS = {}


def target(*seeds):
    def register(check):
        TARGETS[check.__name__] = check, seeds
        return check

    return register


def pieces(data):
    """The input decides where it is cut, so a failure can be replayed from it alone."""
    size = 1 + sum(data[-2:]) % 40
    return [data[at : at + size] for at in range(0, len(data), size)]


def rpc(**message):
    return framing.message(json.dumps({"jsonrpc": "2.0", **message}).encode())


@target(
    rpc(id=1, method="start", params={"args": ["cat"], "cwd": "/", "cols": 80, "env": {"A": "\udc80"}}),
    rpc(id="a", method="answer", params={"key": "k", "answers": {"1": {"text": "é"}}}),
    rpc(method="$/cancelRequest", params={"id": 1}),
)
def requests(data):
    """A call gets one reply, which is JSON, and is never taken for a bug of ours."""
    headers, _, body = data.partition(b"\r\n\r\n")
    with contextlib.suppress(ValueError):
        assert framing.content_length(headers) >= 0
    sent = []

    async def run(verb, params):
        return {}

    async def receive():
        replied = asyncio.Event()
        protocol = Protocol(sent.append, run, replied.set)
        request = protocol.receive(body)
        if protocol.in_flight:
            await replied.wait()
        return request

    was_a_call = asyncio.run(receive())
    assert len(sent) == 1 if was_a_call else len(sent) <= 1
    for message in sent:
        assert json.loads(message.partition(b"\r\n\r\n")[2]).get("error", {}).get("code") != -32603


@target(b"Welcome!\n" + rpc(id=1, result={}) + rpc(id=2, error={"message": "No.", "data": {"code": "x"}}))
def host_messages(data):
    """The stream ends or is called garbled, and the messages before that don't depend on its cuts."""

    async def read_all(chunks):
        reader, found = asyncio.StreamReader(limit=100), []

        async def arrive():
            for chunk in chunks:
                reader.feed_data(chunk)
                await asyncio.sleep(0)
            reader.feed_eof()

        arriving = asyncio.create_task(arrive())
        with contextlib.suppress(asyncio.IncompleteReadError, messages.Garbled):
            while True:
                found.append(await messages.read(reader))
        await arriving
        return found

    # What is skipped of a line past the reader's limit does depend on them.
    if max(map(len, data.split(b"Content-Length: "))) < 90:
        assert asyncio.run(read_all([data])) == asyncio.run(read_all(pieces(data)))
    else:
        asyncio.run(read_all(pieces(data)))


@target(framing.frame(framing.OUTPUT, b"hello") + framing.frame(framing.CLAIM) + framing.frame(b"E", b"{}"))
def terminal_frames(data):
    """The frames, with what is left over, are the input again."""
    unread, taken = bytearray(), []
    try:
        for chunk in pieces(data):
            unread += chunk
            taken += framing.take_frames(unread, longest=1000)
    except ValueError:
        assert framing.FRAME_HEADER.unpack_from(unread)[1] > 1000
    else:
        assert b"".join(framing.frame(*frame) for frame in taken) + unread == data


@target(
    "\x1b[1;31mré世\x1b[m\r\n\x1b[6n\x1b[?2004h\x1b]0;title\a\x1b]11;?\x1b\\\x1b[>1u\x1b[?u\x1b[3b".encode(),
    b"\x1b]8;;http://x\x1b\\link\x1b]8;;\x1b\\\x1bP$qm\x1b\\\x1b_Gx\x1b\\\x1b[?1049h"
    + report("done").encode(),
)
def terminal_output(data):
    """Cuts change no reply or report, and what a viewer gets holds no query and no report."""

    def feed(chunks):
        screen = Screen(20, 5, engine=default_engine(), theme=Theme(), scrollback=0)
        with contextlib.closing(screen):
            outputs = [screen.feed(chunk) for chunk in chunks]
            screen.snapshot()
        replies, reports = b"".join(o.replies for o in outputs), [r for o in outputs for r in o.reports]
        return b"".join(output.shown for output in outputs), replies, reports

    shown, *said = feed([data])
    assert said == list(feed(pieces(data))[1:])
    assert feed([shown])[1:] == (b"", [])


@target(b"state=blocked:kind=permission:id=a/b:app=x:progress=40:title=VGl0bGU=:msg=w6k=", b"state=clear")
def status_reports(data):
    """A report is dropped with a reason, or holds plain text that can be stored."""
    with contextlib.suppress(ValueError):
        parsed = status_report.parse(data)
        assert not has_control(parsed.title + parsed.msg + parsed.app + parsed.id)
        assert msgspec.json.decode(msgspec.json.encode(parsed), type=status_report.Report) == parsed


@target(
    agents_cli.lines(
        [
            agents_cli.reset("box1", [agents_cli.row("a1")], [agents_cli.attention("a1")]),
            agents_cli.upsert(agents_cli.row("a2")),
            agents_cli.status("box1", "gone"),
        ]
    )
)
def outside_feed(data):
    """Whatever is not skipped makes rows that can be sent, with no escape sequence in what they show."""
    fleet, stream = Fleet(), Stream()
    for event in (event for chunk in pieces(data) for event in stream.feed(chunk)):
        if not isinstance(event, Skipped):
            list(fleet.apply(event, 1_800_000_000))
    for agent in fleet.agents():
        asks = [rows.ask_of(agent, agent.attention, answering=False)] if agent.attention else []
        row = rows.session_of(agent, asks, answered=False, host=agent.owner, mark="*")
        row.card = cards.finish(row, asks)
        assert msgspec.json.encode([row, asks])
        assert "\x1b" not in "".join([row.title, row.card.line, *(ask.text + ask.detail for ask in asks)])


# Where each harness that writes lines keeps a conversation, and a real one.
_TRANSCRIPTS = {
    Path(FOLDERS[harness], path.relative_to(RECORDED / harness)): path.read_bytes()
    for harness in ("claude", "codex", "gemini")
    for path in [max((RECORDED / harness).rglob("*.jsonl"), key=lambda path: path.stat().st_size)]
}


@target(*_TRANSCRIPTS.values())
def transcripts(data):
    """Each reader takes any file without a fault, and what it finds can be paged and summed."""
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Library(Path(folder))) as library:
        for path in _TRANSCRIPTS:
            (library.home / path).parent.mkdir(parents=True)
            (library.home / path).write_bytes(data)
        for conversation in library.find():
            if library.ids().count(conversation.id) == 1:
                assert msgspec.json.encode([library.entries(conversation.id), library.work(conversation.id)])
        assert not library.warnings
