"""Asks, the command line, attaching and coming back from a crash."""

import json
import os
import random
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import psutil

from benchmarks._rivals import write_scrollback
from benchmarks._timing import compare, show, timed
from benchmarks.scale import asks
from callboard.terminal.journaled_screen import PACK_EVERY
from support import toy
from support.board import Board, eventually, kill
from support.programs import ScriptedProgram, report

ROUNDS = 200
# In seconds, with the shortest `stow_minutes`, and a redraw before it.
UNTIL_UNLOADED = 2 * PACK_EVERY + 0.3
HOOK = {"hook_event_name": "PermissionRequest", "tool_name": "Bash", "tool_input": {"command": "ls"}}


def ask_by_report(board: Board) -> None:
    program, feeds = ScriptedProgram(board), [board.watch() for _ in range(10)]
    show("A status report to an ask at the last of 10 clients", asks(program, feeds))


def ask_by_hook(board: Board) -> None:
    board.configure('[harness.claude]\ncommand = ["sh", "-c", "echo $CALLBOARD_TOKEN; exec cat"]')
    session, feed, samples = board.start("claude"), board.feed, []
    hook = [str(board.callboard_home / "state" / "hook")]
    env = {"CALLBOARD_TOKEN": board.wait_for_text(session, ".").split()[0]}

    def ask() -> None:
        held.stdin.write(json.dumps(HOOK).encode())
        held.stdin.close()
        feed.wait(lambda: feed.asks)

    for _ in range(ROUNDS):
        held = subprocess.Popen([*hook, "--hold"], env=env, stdin=subprocess.PIPE)
        # The interpreter's start is measured below.
        time.sleep(0.05)
        samples.append(timed(ask))
        held.kill()
        held.wait()
        feed.wait(lambda: not feed.asks)
    show("A hook's payload to an ask at a client", samples)
    stop = b'{"hook_event_name": "Stop", "last_assistant_message": "Done."}'
    base = [str(Path(sys._base_executable).resolve()), "-I", "-S"]
    compare("A hook, from start to exit", lambda: subprocess.run(hook, env=env, input=stop), base)


def ask_on_screen(board: Board) -> None:
    board.configure(toy.CONFIG)
    session, feed, samples = board.start("toy"), board.feed, []
    board.wait(session, "idle")
    for number in range(20):
        # The same dialog again would wait until it can't be the last one lingering.
        feed.call("type", session=session, text=f"ask it{number}\r")
        samples.append(timed(lambda: feed.wait(lambda: feed.asks)))
        feed.call("type", session=session, text="1")
        feed.call("wait", session=session, state=["idle"])
    show("A dialog that only the screen shows to an ask at a client", samples)


def ask_after_stream(board: Board) -> None:
    """The stream goes on above the dialog, so only the input box's going gives it away."""
    board.configure(toy.STREAMER)
    session, feed, samples = board.start("streamer"), board.feed, []
    terminal = os.open(psutil.Process(board.show(session)["pid"]).terminal(), os.O_WRONLY | os.O_NOCTTY)

    def stream(below: str, until: Callable[[], object]) -> None:
        while not until():
            os.write(terminal, f"\x1b[H\x1b[J{random.randbytes(8).hex()}\r\n{below}".encode())
            time.sleep(0.01)
            feed.catch_up()

    for number in range(20):
        ends_at = time.monotonic() + random.uniform(1.5, 2)
        stream("Working\r\n>\r\n-----", lambda at=ends_at: time.monotonic() > at)
        dialog = f"Which?\r\n> 1. Tea {number}\r\n  2. Coffee"
        samples.append(timed(partial(stream, dialog, lambda: feed.asks)))
    show("A dialog amid streaming text to an ask at a client", samples)


def command_line(board: Board) -> None:
    board.json("up")
    compare("`callboard ls`", lambda: board.run("ls"), [sys.executable, "-I"])


def full_scrollback(board: Board) -> ScriptedProgram:
    program = ScriptedProgram(board)
    write_scrollback(lines := board.root / "lines")
    program.say(lines.read_bytes())
    return program


def attach(board: Board) -> None:
    board.configure("sessions.stow_minutes = 0.01")
    program, packed, unloaded = full_scrollback(board), [], []
    for _ in range(11):
        program.say("A line\r\n")
        for samples, pause in ((packed, PACK_EVERY), (unloaded, UNTIL_UNLOADED)):
            time.sleep(pause + 0.3)
            samples.append(timed(lambda: board.viewer(program.id).close()))
    show("Attach with a full scrollback that has just changed", packed)
    show("The same at rest, from disk", unloaded)


def ask_at_rest(board: Board) -> None:
    board.configure("sessions.stow_minutes = 0.01")
    program, feed, samples = full_scrollback(board), board.feed, []
    for _ in range(12):
        (program.folder / "say").write_text("A line\r\n" * 10 + report("blocked", "Sure?"))
        time.sleep(UNTIL_UNLOADED + 0.5)
        samples.append(timed(lambda: (os.kill(program.pid, signal.SIGUSR1), feed.wait(lambda: feed.asks))))
        program.say(report("idle"))
        feed.catch_up()
    show("An ask from a program that was idle, with its full scrollback on disk", samples)


def crash(board: Board) -> None:
    rpc, samples = board.feed, []
    for _ in range(200):
        rpc.call("start", args=["sh", "-c", "seq 500; exec cat"], cwd="/", env=board.env)

    def sidecar_answers() -> bool:
        try:
            return len(board.rpc().call("ls")["sessions"]) == 200
        except OSError:
            return False

    def read_every_screen() -> None:
        with board.rpc() as client:
            for row in client.call("ls")["sessions"]:
                assert client.call("text", session=row["id"])["text"].endswith("500")

    screens = []
    for _ in range(5):
        kill(board.pid())
        samples.append(timed(lambda: eventually(sidecar_answers)))
        screens.append(samples[-1] + timed(read_every_screen))
    show("The sidecar back after kill -9, with 200 sessions", samples)
    show("The same, until a client has read every screen", screens)


def hang(board: Board) -> None:
    board.start("--", "cat")

    def stop_and_list() -> None:
        os.kill(sidecar, signal.SIGSTOP)
        board.json("ls")

    samples = []
    for _ in range(5):
        sidecar = board.pid()
        samples.append(timed(stop_and_list))
    show("A stopped sidecar to the next one's answer", samples)


MEASURES = [
    ask_by_report,
    ask_by_hook,
    ask_on_screen,
    ask_after_stream,
    command_line,
    attach,
    ask_at_rest,
    crash,
    hang,
]
