"""What it costs to find out who a caller is."""

import asyncio
import os
import statistics
from functools import partial
from pathlib import Path
from unittest.mock import patch

import psutil

from benchmarks._timing import timed
from callboard.sessions import board as sidecar
from callboard.sessions import launch
from callboard.sessions.provenance import trace
from callboard.sessions.rights import Caller
from callboard.system import lineage
from callboard.system.home import Home
from support.board import Board, eventually

SESSIONS, ROUNDS = 200, 500
# Each shell stays as the parent of the next, and the last one tells its pid.
NEST = '[ "$1" = 1 ] && { echo $$ > "$2.new"; mv "$2.new" "$2"; exec cat; }; sh "$0" $(($1 - 1)) "$2"; :'


def identify(board: Board) -> None:
    """The sidecar's part runs in this process, with a real keeper and real sessions."""
    with patch.dict(os.environ, board.env):
        asyncio.run(_identify(board))


async def _identify(board: Board) -> None:
    (home := Home()).create()
    home.create_socket_folder()
    own, nest = sidecar.Board(home), board.root / "nest"
    nest.write_text(NEST)

    async def start(harness: str | None, *args: object) -> None:
        record = launch.new_record(own.sessions.new_id(), "/", (80, 24), args=map(str, args))
        record.launch.harness = harness
        await launch.start(own, record, board.env)

    for _ in range(SESSIONS):
        await start(None, "cat")
    await start(None, "sh", nest, 6, board.root / "agent")
    await start("shell", "-c", f"sh {nest} 1 {board.root / 'shell'}; :")
    callers = {
        "a person's terminal": os.getppid(),
        "an agent": await _pid_in(board.root / "agent"),
        "a person's shell session": await _pid_in(board.root / "shell"),
    }
    for where, pid in callers.items():
        _measure(own, where, pid)


async def _pid_in(path: Path) -> int:
    await asyncio.to_thread(eventually, path.exists)
    return int(await asyncio.to_thread(path.read_text))


def _measure(own: sidecar.Board, where: str, pid: int) -> None:
    line, provenance = lineage.of(pid), trace(own, pid)
    token = line[0].token or None
    once = statistics.median(timed(partial(trace, own, pid)) for _ in range(ROUNDS))
    each = statistics.median(
        timed(lambda: Caller.identify(own, token, provenance).is_person) for _ in range(ROUNDS)
    )
    among = f"{len(line) - 1} ancestors, {len(psutil.pids())} processes"
    print(f"Identifying a caller in {where} ({among}): {once:.2f} ms to connect, {each:.3f} ms a call")


MEASURES = [identify]
