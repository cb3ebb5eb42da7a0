"""SSH hosts: an ask through a real link, many idle hosts, and a huge reset."""

import json
import os
import signal
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from benchmarks._timing import show, timed
from support import sshd
from support.board import Board
from support.peer import Peers
from support.programs import ScriptedProgram, report

IDLE_SECONDS = 60


@contextmanager
def real_host(board: Board) -> Iterator[sshd.Machine]:
    ssh, box = sshd.Client(board), sshd.machine_in(board.root / "box")
    try:
        ssh.know("box", box)
        board.run("hosts", "add", "box").check_returncode()
        yield box
    finally:
        box.close()


def remote_ask(board: Board) -> None:
    with real_host(board) as box:
        program, feed, samples = ScriptedProgram(box.board), board.feed, []

        def ask() -> None:
            os.kill(program.pid, signal.SIGUSR1)
            feed.wait(lambda: feed.asks)

        for _ in range(100):
            (program.folder / "say").write_text(report("blocked", "Sure?"))
            samples.append(timed(ask))
            program.say(report("working"))
            feed.wait(lambda: not feed.asks)
        show("A status report on a host to an ask at a client here, by SSH on loopback", samples)
        viewer = board.viewer(f"box:{box.board.start('--', 'cat')}")
        show("A key's echo from that host", [timed(lambda: echo(viewer)) for _ in range(200)])


def echo(viewer) -> None:
    viewer.type(b"x")
    viewer.receive()


def rows(board: Board, count: int) -> list[dict]:
    row = board.show(board.start("--", "cat")) | {"lastWords": "A reply of some length. " * 40}
    return [row | {"id": f"{number:08x}", "title": f"Task {number}"} for number in range(count)]


def idle_hosts(board: Board) -> None:
    """The hosts are scripted, as twenty real sidecars would be measured too. One real ssh gives its share."""
    peers = Peers(board)
    hundred = rows(board, 100)
    hosts = [peers.add(f"host{number}", hundred) for number in range(20)]
    board.feed.catch_up()
    other = Board(board.root / "other")
    try:
        with real_host(other):
            sidecar = psutil.Process(board.pid())
            (ssh,) = (each for each in psutil.Process(other.pid()).children() if each.name() == "ssh")
            before = cpu(sidecar), cpu(ssh)
            for _ in range(IDLE_SECONDS // 30):
                for host in hosts:
                    host.event("heartbeat")
                time.sleep(30)
            ours, one_ssh = cpu(sidecar) - before[0], cpu(ssh) - before[1]
    finally:
        other.close()
    print(
        f"Twenty idle hosts with 100 sessions each: {ours / IDLE_SECONDS:.2%} of a core in the sidecar, "
        f"and {20 * one_ssh / IDLE_SECONDS:.2%} in twenty ssh"
    )


def cpu(process: psutil.Process) -> float:
    """In seconds, and finer than the clock ticks that psutil counts."""
    tasks = Path(f"/proc/{process.pid}/task").iterdir()
    return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9


def huge_reset(board: Board) -> None:
    peers = Peers(board)
    many = rows(board, 8_000_000 // len(json.dumps(rows(board, 1))))
    peer, viewer, client = peers.add("box", many[:1]), board.viewer(board.start("--", "cat")), board.rpc()
    window, longest = board.popen("feed", "watch", stdout=subprocess.DEVNULL), []

    def has_arrived(title: str) -> bool:
        """A pause that this call meets, a key would have met."""
        echo(viewer)
        return client.call("show", session=f"box:{many[0]['id']}")["session"]["title"] == title

    for title in map(str, range(10)):
        reset = peer.encoded("reset", sessions=[many[0] | {"title": title}, *many[1:]], asks=[])
        threading.Thread(target=peer.send_raw, args=(reset,)).start()
        delays, arrived = [], False
        while not arrived:
            started = time.perf_counter()
            arrived = has_arrived(title)
            delays.append((time.perf_counter() - started) * 1000)
        longest.append(max(delays))
        # The window reads it, on a core that the next round needs.
        time.sleep(1)
    window.kill()
    show(f"The longest that a key waits during a reset of 8 MB ({len(many)} sessions)", longest)


MEASURES = [remote_ask, idle_hosts, huge_reset]
