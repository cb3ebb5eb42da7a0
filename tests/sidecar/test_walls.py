"""Each limit holds in a sidecar that is short of memory, and another user of the machine is kept out."""

import os
import resource
import socket
import subprocess
import tempfile
from pathlib import Path

import psutil
import pytest

from support.agents_cli import AgentsCli, attend, attention, reset, row, upsert
from support.board import Board, eventually
from support.peer import Peers
from support.programs import ScriptedProgram
from support.sharing import SharesBoard, shared
from support.transcripts import Transcript

pytestmark = pytest.mark.slow

MIB = 1 << 20
NOBODY = 65534


def cap(process, more):
    """From now on it can allocate only this much more."""
    limit = process.memory_info().data + more
    process.rlimit(resource.RLIMIT_DATA, (limit, resource.RLIM_INFINITY))


class TestUnderAMemoryCap(SharesBoard):
    @shared
    def talk(board):
        board.configure("[sessions]\nmax_live = 2\nkeep_ended = 1")
        talk = Transcript(board.home)
        return talk.write(talk.prompt("before"))

    @shared
    def program(board, talk):
        return ScriptedProgram(board)

    @shared
    def capped(board, program):
        """The sidecar and its indexer."""
        eventually(lambda: board.json("history", "before")["total"], "the index")
        sidecar = psutil.Process(board.pid())
        ours = [sidecar, *(child for child in sidecar.children() if "indexer" in child.cmdline())]
        assert len(ours) == 2
        for process in ours:
            cap(process, 192 * MIB)
        return ours

    @pytest.fixture(autouse=True)
    def both_survive(self, capped):
        yield
        assert all(process.is_running() for process in capped)

    def test_a_message_over_16_mib_is_refused(self, board, program):
        client = board.rpc()
        client.socket.sendall(b"Content-Length: %d\r\n\r\n" % (4096 * MIB))
        assert "16 MiB" in client.response()["error"]["message"]
        for verb in ("type", "send"):
            assert (
                "16 MiB" in board.refusal(verb, program.id, "--stdin", stdin=b"x" * (16 * MIB + 1))["message"]
            )

    def test_a_viewer_that_announces_a_huge_frame_is_dropped(self, board, program):
        viewer = board.viewer(program.id)
        viewer.socket.sendall(b"I\xff\xff\xff\xff")
        assert not viewer.receive()

    def test_a_size_or_a_label_past_its_limit_is_refused_with_the_limit(self, board, program):
        assert "1000" in board.refusal("start", "--cols", 1001, "--", "cat", status=2)["message"]
        assert "500" in board.refusal("start", "--rows", 501, "--", "cat", status=2)["message"]
        assert "80" in board.refusal("rename", program.id, "n" * 81)["message"]
        assert "200" in board.refusal("context", program.id, "c" * 201)["message"]

    def test_output_larger_than_the_cap_is_not_stored_even_for_a_viewer_that_never_reads(
        self, board, program
    ):
        board.viewer(program.id)
        program.say(b"\x1b]0;" + b"x" * (200 * MIB) + b"\a")
        program.say(b"\r" * (200 * MIB))
        assert board.show(program.id)["state"] == "unknown"

    def test_a_status_report_past_its_limit_is_ignored(self, board, program):
        program.say(b"\x1b]7501;state=done:app=" + b"x" * 4096 + b"\a")
        assert board.show(program.id)["state"] == "unknown"

    def test_the_scrollback_drops_old_lines(self, board, program):
        program.say(b"a line\r\n" * 10_000)
        assert 5000 <= board.text(program.id, "--all").count("\n") < 6000

    def test_a_transcripts_line_larger_than_the_cap_is_skipped(self, board, talk):
        with talk.path.open("ab") as file:
            file.truncate(file.tell() + 256 * MIB)
        talk.write(b"\n", talk.prompt("afterwards"))
        eventually(lambda: board.json("history", "afterwards")["total"], "the line after a huge one")

    def test_live_and_ended_sessions_are_limited(self, board):
        for _ in range(2):
            board.wait(board.start("--", "true"), "ended")
        live = board.start("--", "cat")
        assert "limit of 2" in board.refusal("start", "--", "cat")["message"]
        feed = board.feed
        feed.wait(lambda: len(feed.sessions) == 3)
        # When this one ends, the other ended one has to go.
        board.json("stop", live)
        feed.wait(lambda: len(feed.sessions) == 2)


def test_a_client_that_never_reads_starts_again_from_a_reset(board):
    session = board.start("--", "cat")
    sleeper, reader = board.watch(), board.watch()
    cap(psutil.Process(board.pid()), 64 * MIB)
    for _ in range(700):
        key = reader.call("ask", session=session, text="?", detail="x" * 16_000)["key"]
        reader.call("answer", key=key, text="!")
    last = reader.call("ask", session=session, text="The last")["key"]
    sleeper.wait(lambda: last in sleeper.asks)
    assert [event["type"] for event in sleeper.events].count("reset") == 2
    assert [event["type"] for event in reader.events].count("reset") == 1
    assert (sleeper.asks, sleeper.sessions) == (reader.asks, reader.sessions)


def test_a_line_of_an_outside_feed_is_bounded_under_a_memory_cap(board):
    agents, peers = AgentsCli(board, reset("box1", [row("first")])), Peers(board)
    feed, peer = board.feed, peers.add("box")
    feed.wait(lambda: feed.sessions)
    sidecar = psutil.Process(board.pid())
    cap(sidecar, 192 * MIB)

    def titles():
        return {each["title"] for each in feed.sessions.values()}

    def why_lost(scope):
        return feed.scopes.get(scope, {}).get("reason") or ""

    with (agents.folder / "stream").open("ab") as stream:
        stream.truncate(256 * MIB)
    agents.say(b"\n", upsert(row("after")))
    feed.wait(lambda: "Task after" in titles())
    assert f"Skipped a line of more than {64 * MIB} bytes" in board.log()
    just_within = "word " * ((64 * MIB - 1000) // 5)
    agents.say(attend(attention("first", question={"text": just_within})))
    (ask,) = feed.wait(lambda: feed.asks).values()
    assert ask["text"].startswith("word word") and len(str(ask)) < 64 << 10

    peer.socket.sendall(b"Content-Length: %d\r\n\r\n" % (64 * MIB + 1))
    feed.wait(lambda: "64 MiB" in why_lost("ssh:box"))
    assert not any(each["stale"] for each in feed.sessions.values())

    # With too little room for a line, the rows are stale until a new child has given them again.
    cap(sidecar, 32 * MIB)
    agents.open_with(reset("box1", [row("again")]))
    agents.say(upsert(row("longest", lastAgentLine=just_within)))
    feed.wait(lambda: "out of memory" in why_lost("agents:box1"))
    feed.wait(lambda: titles() == {"Task again"})
    assert sidecar.is_running()


@pytest.fixture
def open_board():
    """In a folder that anyone may enter and write to, so that only Callboard's own care protects it."""
    if os.geteuid() != 0:
        pytest.skip("NOT TESTED: only root can act as another user")
    with tempfile.TemporaryDirectory() as root:
        board = Board(Path(root))
        board.callboard_home.mkdir()
        for folder in (board.root, board.callboard_home):
            folder.chmod(0o1777)
        yield board
        board.close()


def nobody_can(*command):
    return (
        subprocess.run(command, user=NOBODY, group=NOBODY, extra_groups=[], capture_output=True).returncode
        == 0
    )


def nobody_can_connect(path):
    if (pid := os.fork()) == 0:
        os.setuid(NOBODY)
        os._exit(socket.socket(socket.AF_UNIX).connect_ex(str(path)))
    return os.waitpid(pid, 0)[1] == 0


def test_a_home_that_another_user_made_is_refused(open_board):
    """They could put a command in its settings."""
    theirs = open_board.callboard_home
    os.chown(theirs, NOBODY, NOBODY)
    refusal = open_board.refusal("up")
    assert "another user" in refusal["message"] and not any(theirs.iterdir())


@pytest.mark.parametrize("squatted", ["nothing", "state/run", "state", "logs"])
def test_another_user_can_neither_connect_nor_read(open_board, squatted):
    board, home = open_board, open_board.callboard_home
    if squatted == "state/run":
        # Ours is a link to a short path in /tmp, which a reboot has emptied.
        (home / "state").mkdir()
        (home / squatted).symlink_to(board.root / "theirs")
        assert nobody_can("mkdir", "-m", "777", board.root / "theirs")
    elif squatted != "nothing":
        assert nobody_can("mkdir", "-m", "777", home / squatted)
        refusal = board.refusal("start", "--", "cat")
        assert "another user" in refusal["message"] and not any((home / squatted).iterdir())
        return
    board.wait_for_text(board.start("--", "sh", "-c", "echo secret; cat"), "secret")
    sockets = list(Path(board.socket_path).parent.iterdir())
    assert len(sockets) == 2 and not any(map(nobody_can_connect, sockets))
    assert nobody_can("ls", home)
    private = [*home.glob("state/**/*"), *home.glob("logs/*"), home / "state", home / "logs"]
    assert not nobody_can("sh", "-c", 'for each; do test -r "$each" && exit; done; exit 1', "-", *private)
