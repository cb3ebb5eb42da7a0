"""Viewers, queries, sizes and keys."""

import itertools
import os
import pty
import random
import select
import signal
import subprocess
import termios
import time

import psutil
import pytest

from support import toy, xterm
from support.board import eventually
from support.copies import copy_package
from support.programs import ScriptedProgram, report

pytestmark = pytest.mark.slow

THEME = {"foreground": "#112233", "background": "#fafbfc"}


def test_each_query_is_answered_once_and_reaches_no_viewer(board):
    program = ScriptedProgram(board)
    board.viewer(program.id, theme=THEME).close()
    viewers, replies = [], []
    for _ in range(3):
        before = len(program.heard())
        program.say("\x1b[3;7H\x1b[c\x1b[6n\x1b]11;?\x1b\\\x1b]7501;?\a")
        replies.append(program.heard()[before:])
        viewers.append(board.viewer(program.id))
    assert replies == [replies[0]] * 3
    assert replies[0].startswith(b"\x1b[?") and replies[0].count(b"\x1b[?") == 1
    assert replies[0].endswith(b"c\x1b[3;7R\x1b]11;rgb:fafa/fbfb/fcfc\x1b\\\x1b]7501;?\a")

    heard = program.heard()
    program.say("the end")
    for viewer in viewers:
        viewer.wait_for(b"the end")
        assert xterm.show(bytes(viewer.output), 120, 32).replies == ""
    board.kill_sidecar()
    board.viewer(program.id)
    assert program.heard() == heard
    program.say("\x1b]11;?\x1b\\")
    assert b"fafa/fbfb/fcfc" in program.heard()[len(heard) :]


def test_the_viewer_that_types_owns_the_size(board):
    session = board.start("--", "sh", "-c", "while read line; do stty size; done")

    def size():
        row = board.show(session)
        return row["cols"], row["rows"]

    large = board.viewer(session, cols=200, rows=50, claim=True)
    small = board.viewer(session, cols=60, rows=20)
    small.send(b"R", {"cols": 61, "rows": 21})
    small.type(b"\x1b[I")
    large.wait_for(b"[I")
    assert size() == (200, 50)
    small.type(b"\r")
    large.wait_for(b"21 61")
    large.send(b"R", {"cols": 190, "rows": 40})
    small.close()
    board.json("type", session, "x\r")
    large.wait_for(b"x\r\n21 61")
    assert size() == (61, 21)
    large.type(b"\r")
    large.wait_for(b"40 190")
    for cols in range(100, 110):
        large.send(b"R", {"cols": cols, "rows": 40})
    board.row(session, lambda row: row["cols"] == 109)


@pytest.mark.parametrize("engine", ["ghostty", "pyte"])
def test_modes_are_back_after_a_flood_and_a_crash(board, engine):
    board.env["CALLBOARD_SCREEN"] = engine
    program = ScriptedProgram(board)
    assert board.json("status")["screenEngine"] == engine
    modes = b"\x1b[>1u\x1b[?2004h\x1b[?1002h\x1b[?1006h\x1b[?1004h\x1b[?1h\x1b]0;A title\a"
    flood = b"".join(
        b"\x1b[3%dmline %d %b\r\n" % (number % 8, number, b"x" * 100) for number in range(90_000)
    )
    program.say(modes + flood)
    board.kill_sidecar()
    after = xterm.show(bytes(board.viewer(program.id).output), 120, 32)
    original = xterm.show(modes + flood[-20_000:], 120, 32)
    assert (after.modes, after.title, after.visible, after.cursor) == (
        original.modes,
        original.title,
        original.visible,
        original.cursor,
    )
    assert len(after.history) > 4000


def test_a_viewer_that_joins_midway_ends_like_one_that_was_always_there(board):
    program = ScriptedProgram(board, "--cols", 40, "--rows", 8)
    output = "".join(
        f"\x1b[{number % 8 + 1};{number % 30 + 1}H\x1b[38;2;{number};0;9m漢字 {number}\x1b]0;t{number}\a"
        + {50: "\x1b[?1049h", 150: "\x1b[?1049l"}.get(number, "\r\n" * (number % 3))
        for number in range(200)
    ).encode()
    always, late = board.viewer(program.id), []
    cuts = [0, *sorted(random.Random(11).sample(range(len(output)), 12)), len(output)]
    for start, end in itertools.pairwise(cuts):
        program.start_saying(output[start:end])
        late.append(board.viewer(program.id))
    program.say("END")
    views = []
    with xterm.Xterm() as oracle:
        for viewer in (always, *late):
            viewer.wait_for(b"END")
            oracle.open(40, 8)
            oracle.write(bytes(viewer.output))
            views.append(oracle.view())
    assert views == [views[0]] * len(views)


def test_a_slow_viewer_slows_nobody_and_gets_a_fresh_snapshot(board):
    program = ScriptedProgram(board)
    slow = board.viewer(program.id)
    flood = b"".join(b"%08d %b\r\n" % (number, b"x" * 90) for number in range(300_000))
    program.say(flood + b"the end")
    slow.wait_for(b"the end")
    assert len(slow.output) < len(flood) / 2
    assert xterm.show(slow.frames[-1], 120, 32).text == board.text(program.id)


def test_keys_arrive_exactly_as_they_were_typed(board):
    program = ScriptedProgram(board)
    keys = (
        b"\x1b[13;2u\x03\x1b[<0;5;5M\xff\xfe\x00\x1b[200~"
        + random.Random(1).randbytes(3 << 20)
        + b"\x1b[201~END"
    )
    keys = keys.replace(b"\x1b[0n", b"")
    viewer = board.viewer(program.id)
    viewer.type(keys)
    program.wait_to_hear(b"\x1b[201~END")
    assert program.heard() == keys


def test_ctrl_c_interrupts_and_no_signal_is_left_ignored(board):
    session = board.start("--", "sh", "-c", "grep SigIgn /proc/$$/status; exec sleep 100")
    board.wait_for_text(session, "SigIgn: 0000000000000000")
    board.viewer(session).type(b"\x03")
    assert board.wait(session, "ended")["exitCode"] == 130
    viewer = board.viewer(session)
    assert viewer.receive() and viewer.ended == {"exitCode": 130}


@pytest.mark.parametrize("engine", ["ghostty", "pyte"])
def test_hostile_programs_stall_nobody(board, engine):
    board.env["CALLBOARD_SCREEN"] = engine
    forever = "import os, tty\ntty.setraw(0)\nos.write(1, {})\nwhile True: os.write(1, {})"
    outputs = [
        ("b''", "os.urandom(4096)"),
        (r"b'\x1b]0;'", "b'x' * 4096"),
        ("b'x'", r"b'\x1b[65535b\x1bc\x1b[c' * 300"),
    ]
    outputs.append(("b''", repr((report("blocked") + report("done")).encode() * 100)))
    deaf = board.start_python("import signal, tty; tty.setraw(0); print('ready'); signal.pause()")
    board.wait_for_text(deaf, "ready")
    for _ in range(2):
        board.json("type", deaf, "--stdin", stdin=b"x" * (15 << 20))
    assert board.refusal("type", deaf, "--stdin", stdin=b"x" * (15 << 20))["code"] == "not_reading"
    hostile = [board.start_python(forever.format(*output)) for output in outputs]
    viewer = board.viewer(board.start("--", "cat"))
    for number in range(20):
        viewer.type(b"<%d>" % number)
        viewer.wait_for(b"<%d>" % number)
    for session in (*hostile, deaf):
        assert board.json("stop", session)["session"]["state"] == "ended"


class OwnTerminal:
    """The terminal that a person runs `callboard attach` in."""

    def __init__(self, board, *args):
        self.master, self.slave = pty.openpty()
        termios.tcsetwinsize(self.master, (24, 80))
        self.settings, self.output = termios.tcgetattr(self.slave), b"my own history\r\n"
        self.process = board.popen(*args, stdin=self.slave, stdout=self.slave, stderr=self.slave)

    def wait_for(self, expected):
        while expected not in self.output:
            assert select.select([self.master], [], [], 60)[0], self.output[-500:]
            self.output += os.read(self.master, 1 << 16)

    def close(self):
        os.close(self.master)
        os.close(self.slave)


@pytest.mark.parametrize("ending", ["ctrl-]", "kitty ctrl-]", "signal", "stop"])
def test_attach_puts_the_terminal_back_however_it_ends(board, ending):
    program = ScriptedProgram(board)
    program.say("\x1b[?1049h\x1b[>1u\x1b[?2004h\x1b[?1003h\x1b[?1006h\x1b[?25l\x1b[3;9r\x1b[31mfull screen")
    own = OwnTerminal(board, "attach", program.id)
    own.wait_for(b"full screen")
    assert termios.tcgetattr(own.slave) != own.settings
    os.write(own.master, b"typed\x03")
    program.wait_to_hear(b"typed\x03")
    {
        "ctrl-]": lambda: os.write(own.master, b"\x1d"),
        "kitty ctrl-]": lambda: os.write(own.master, b"\x1b[93;5u"),
        "signal": lambda: own.process.send_signal(signal.SIGTERM),
        "stop": lambda: board.json("stop", program.id),
    }[ending]()
    own.wait_for(b"]\r\n")
    own.process.wait(60)
    assert termios.tcgetattr(own.slave) == own.settings
    view = xterm.show(own.output)
    assert (view.modes, view.alternate) == (xterm.show(b"").modes, None)
    assert view.history[0] == "my own history"
    assert (board.show(program.id)["state"] == "ended") == (ending == "stop")
    own.close()


def test_attach_follows_its_window_and_outlives_the_sidecar(board):
    own = OwnTerminal(board, "start", "--attach", "--name", "sh", "--", "sh", "-c", "stty size; exec cat")
    own.wait_for(b"24 80")
    termios.tcsetwinsize(own.master, (30, 100))
    own.process.send_signal(signal.SIGWINCH)
    eventually(lambda: board.show("sh")["cols"] == 100)
    board.kill_sidecar()
    board.json("type", "sh", "after the crash")
    own.wait_for(b"after the crash")
    os.write(own.master, b"\x1d")
    assert own.process.wait(60) == 0
    own.close()


def test_attach_works_in_a_pipe(board):
    session = board.start("--", "sh", "-c", "read line; echo got $line")
    done = subprocess.run(
        [*board.command, "attach", session], env=board.env, input=b"it\r", capture_output=True
    )
    assert b"got it" in done.stdout and b"ended" in done.stderr


def test_frames_of_a_spinner_that_nobody_watches_are_on_the_screen_when_it_is_needed(board):
    spinner = """
import os, signal, time
for tick in range(101):
    os.write(1, b"\\r\\x1b[Kspinning %d" % tick)
    time.sleep(0.01)
open("done", "w")
signal.pause()
"""
    session = board.start_python(spinner)
    eventually((board.project / "done").exists)
    assert board.text(session) == "spinning 100"
    board.kill_sidecar()
    assert board.text(session) == "spinning 100"


# Prints the file `say` between two frames, whenever there is one.
TALKING_SPINNER = """
import itertools, os, time
for tick in itertools.count():
    os.write(1, b"\\r\\x1b[Kspinning %d" % tick)
    if os.path.exists("say"):
        os.write(1, open("say", "rb").read())
        os.unlink("say")
    time.sleep(0.01)
"""


def start_spinner(board, name):
    (folder := board.project / name).mkdir()
    session = board.start_python(TALKING_SPINNER, "--cwd", folder)

    def say(output):
        (folder / "draft").write_text(output)
        (folder / "draft").rename(folder / "say")

    return session, say


def test_among_spinners_each_is_shown_and_heard_and_may_end(board):
    spinners = [start_spinner(board, name) for name in "abc"]
    viewers = [board.viewer(session) for session, _ in spinners]
    for viewer in viewers:
        viewer.wait_for(b"spinning")
    for number, ((session, say), viewer) in enumerate(zip(spinners, viewers, strict=True)):
        # Long enough for its frames to be known, and so read in rounds.
        tick = int(board.text(session).split()[-1])
        viewer.wait_for(b"spinning %d" % (tick + 120))
        say(report("blocked", f"Question {number}?"))
        assert board.ask(session)["text"] == f"Question {number}?"
        assert board.json("stop", session)["session"]["state"] == "ended"


def test_text_that_streams_above_an_input_box_hides_neither_a_dialog_nor_the_end(board):
    # With no timeout, only the signs that it watches for can make it look.
    board.command = copy_package(
        board.root / "install", ("sessions/screen_watcher.py", "TIMEOUT = 3", "TIMEOUT = 3000")
    )
    board.configure(toy.STREAMER)
    session = board.start("streamer")
    terminal = os.open(psutil.Process(board.show(session)["pid"]).terminal(), os.O_WRONLY | os.O_NOCTTY)
    chance = random.Random(1)

    def stream_until(state, below):
        def draw():
            os.write(terminal, f"\x1b[H\x1b[J{chance.randbytes(8).hex()}\r\n{below}".encode())
            return board.feed.call("show", session=session)["session"]["state"] == state

        # It takes two looks that agree before any is left out.
        for _ in range(40):
            eventually(draw, state)
            time.sleep(0.015)

    stream_until("working", "Working\r\n>\r\n-----")
    stream_until("asks", "Which?\r\n> 1. Tea\r\n  2. Coffee")
    stream_until("working", "Working\r\n>\r\n-----")
    os.write(terminal, b"\x1b[2H\x1b[K")
    board.feed.wait(lambda: board.feed.sessions[session]["state"] == "idle")
    os.close(terminal)


def test_scrollback_is_packed_while_its_program_is_busy(board):
    spinners = [start_spinner(board, f"{number}") for number in range(8)]
    sidecar = psutil.Process(board.pid())
    before = sidecar.memory_info().rss
    for session, say in spinners:
        say("".join(f"{number} {'word ' * 19}\n" for number in range(6000)))
        board.wait_for_text(session, "5999")
    # Unpacked, each takes over 5 MB.
    eventually(lambda: sidecar.memory_info().rss < before + 3e6 * len(spinners), "memory to be given back")
