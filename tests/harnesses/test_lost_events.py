"""OpenCode's events are lost in the middle of a run, and come back."""

import json
import signal
import sys

import psutil
import pytest

from support.model.script import DONE, HELLO

pytestmark = pytest.mark.agents

# It stands between us and the real server, on the port that we chose. SIGUSR1 cuts the line, or mends it.
RELAY = r"""
import asyncio, contextlib, signal, socket, sys

async def main(flag, *args):
    with socket.create_server(("127.0.0.1", 0)) as free:
        real = free.getsockname()[1]
    writers, is_cut = [], False

    def toggle():
        nonlocal is_cut
        is_cut = not is_cut
        for writer in writers:
            writer.close()

    async def copy(reader, writer):
        with contextlib.suppress(OSError), contextlib.closing(writer):
            while data := await reader.read(65536):
                writer.write(data)

    async def relay(reader, writer):
        writers.append(writer)
        with contextlib.suppress(OSError), contextlib.closing(writer):
            if not is_cut:
                far_reader, far_writer = await asyncio.open_connection("127.0.0.1", real)
                await asyncio.gather(copy(reader, far_writer), copy(far_reader, writer))

    asyncio.get_running_loop().add_signal_handler(signal.SIGUSR1, toggle)
    await asyncio.start_server(relay, "127.0.0.1", int(flag.removeprefix("--port=")))
    await (await asyncio.create_subprocess_exec("opencode", f"--port={real}", *args)).wait()

asyncio.run(main(*sys.argv[1:]))
"""


def test_while_its_events_are_lost_the_card_warns_and_the_transcript_speaks(board, model):
    board.configure(
        f"[harness.opencode]\ncommand = {json.dumps([sys.executable, '-c', RELAY])}\ntested = '99'"
    )
    session = board.start_agent("opencode", model)
    assert board.json("send", session, "do say heard", "--wait")["reply"] == "heard"
    relay = psutil.Process(board.show(session)["pid"])

    relay.send_signal(signal.SIGUSR1)
    board.row(session, lambda row: any("stream is lost" in each for each in row["card"]["warnings"]))
    sending = board.popen("send", session, "do hold", "--wait")
    board.wait(session, "working")
    model.release()
    assert sending.communicate()[0].decode().strip() == HELLO
    board.run("send", session, "do todo")
    row = board.row(session, lambda row: (len(row["checklist"]), row["lastWords"]) == (2, DONE))
    assert len(row["card"]["warnings"]) == 1

    relay.send_signal(signal.SIGUSR1)
    board.row(session, lambda row: not row["card"]["warnings"])
    assert board.json("send", session, "do say again", "--wait")["reply"] == "again"
