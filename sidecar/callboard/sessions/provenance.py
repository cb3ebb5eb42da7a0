"""Which agent a process came from, whatever token it shows."""

import contextlib
import functools
import os
import sys
from dataclasses import dataclass, field
from itertools import dropwhile, pairwise

import psutil

from callboard.sessions.board import Board
from callboard.sessions.lifetime import token_hash
from callboard.sessions.session import LiveSession
from callboard.system import lineage, marks, trees
from callboard.system.lineage import Ancestor
from callboard.terminal import processes

# How a Lead's id begins. No session's can.
LEAD_PREFIX = "lead-"
# The id in the mark of a Lead's processes. No session has it.
NO_SESSION = "0"


@dataclass
class LeadTurn:
    project: str
    pid: int | None = None
    is_over: bool = False


# By the hash of its token, each for as long as its process lives.
LEAD_TURNS: dict[str, LeadTurn] = {}


@dataclass(frozen=True)
class Provenance:
    """With neither a session nor a turn, the process is no agent's."""

    session_id: str | None = None
    turn: LeadTurn | None = None
    # The process and its ancestors.
    line: list[Ancestor] = field(default_factory=list)
    # The session's program is not among its ancestors.
    is_detached: bool = False
    # It left before it could be looked at, and may have passed its connection on.
    has_exited: bool = False
    # The session that it came from, if it is no agent's: a person's shell, or one that was removed.
    shell_id: str | None = None

    @functools.cached_property
    def served_since(self) -> float | None:
        """If a shared server such as tmux runs it: the time at which that opened its pane or job."""
        for child, parent in pairwise(self.line):
            with contextlib.suppress(psutil.Error):
                if trees.is_shared(psutil.Process(parent.pid)):
                    return lineage.time_of(child.started)
        return None


def trace(board: Board, pid: int | None) -> Provenance:
    """The system gives no pid for a process outside our container, and no session of ours runs there."""
    if not pid:
        return Provenance()
    # What the sidecar itself runs is no agent's, wherever the sidecar was started.
    line = lineage.of(pid, below=os.getpid())
    if not line:
        # One that is there and can't be read is another user's.
        return Provenance(has_exited=not psutil.pid_exists(pid))
    pids, tag = [each.pid for each in line], board.home.tag
    related = [*pids, *(each.leader for each in line)]
    tokens = [each.token for each in reversed(line) if each.token]
    for hashed, turn in LEAD_TURNS.items():
        if turn.pid in related or hashed in map(token_hash, tokens):
            return Provenance(turn=turn, line=line)
    programs = {
        program.pid: program.id for program in board.keeper.programs.values() if program.exit_code is None
    }
    marked = next(filter(None, (marks.session_of(each, tag) for each in pids)), None)
    # A variable is the easiest to forge, so it counts last, and the eldest ancestor's first.
    session_id = (
        next(filter(None, map(programs.get, related)), None)
        or _in_a_job(board, pid)
        or marked
        or next(filter(None, (lineage.session_in(token, tag) for token in tokens)), None)
    )
    session = board.sessions.latest(session_id or "")
    if not (marked or (session and _is_an_agents(board, session, line))):
        return Provenance(line=line, shell_id=session_id)
    return Provenance(session_id, line=line, is_detached=programs.keys().isdisjoint(pids))


def harnesses_in(board: Board, session: LiveSession) -> list[int]:
    """The pids of the harnesses in a shell's terminal, in its foreground or not."""
    if (process := session.record.lifetime.process) is None or session.state.exited:
        return []
    return [pid for pid in _members(session.id, process.pid) if _is_a_harness(board, pid)]


def is_nested(board: Board, session: LiveSession, hook: Provenance) -> bool:
    """Whether a hook comes from an agent that the session's own agent started, with its inherited token."""
    ancestors = [each.pid for each in hook.line[1:]]
    if (process := session.record.lifetime.process) is None or process.pid not in ancestors:
        return False
    is_agent = [_is_a_harness(board, each) for each in ancestors[: ancestors.index(process.pid) + 1]]
    # Upward from the hook: its shell, its harness, perhaps that one's launcher; then there must be no other.
    return any(dropwhile(bool, dropwhile(lambda agent: not agent, is_agent)))


def _is_a_harness(board: Board, pid: int) -> bool:
    return board.settings.catalogue.recognise(processes.command_line(pid)) is not None


def _is_an_agents(board: Board, session: LiveSession, line: list[Ancestor]) -> bool:
    """What a person's shell started before any harness that runs in it, such as an editor, stays theirs."""
    if not session.is_a_persons_shell:
        return True
    if (process := session.record.lifetime.process) is None:
        return False
    shell = process.pid
    opened = lineage.started(shell) or 0
    since = [each for each in line if each.pid != shell and each.started >= opened]
    if any(each.pid == shell for each in line) and any(_is_a_harness(board, each.pid) for each in since):
        return True
    eldest = since[-1].started if since else opened
    return any(eldest >= (lineage.started(pid) or 0) for pid in harnesses_in(board, session))


if sys.platform == "win32":
    from callboard.terminal.windows import jobs

    def _members(session_id: str, leader: int) -> list[int]:
        return [leader, *jobs.members(session_id)]

    def _in_a_job(board: Board, pid: int) -> str | None:
        return next((each for each in board.keeper.programs if pid in jobs.members(each)), None)

else:

    def _members(session_id: str, leader: int) -> list[int]:
        """Asking each process for its parent instead would take twenty times as long."""
        return [pid for pid in psutil.pids() if trees.leader_of(pid) == leader]

    def _in_a_job(board: Board, pid: int) -> str | None:
        return None
