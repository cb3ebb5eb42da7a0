"""Ending all of one home's processes: by asking the sidecar, and then by force where that was not enough."""

import contextlib
from pathlib import Path

import psutil

from callboard.errors import Refusal
from callboard.install import launcher
from callboard.rpc.connection import join, token
from callboard.system import lineage, own_processes, trees
from callboard.system.home import Home
from callboard.upkeep.timeouts import in_thread

# In seconds: to answer, to stop its sessions and save, and for its helpers to notice that it has gone.
ANSWER_TIMEOUT, LEAVE_TIMEOUT, HELPER_TIMEOUT = 10, 60, 3
MOST_NAMED = 5


def require_consent(home: Home, *, force: bool) -> None:
    """Refuses if an agent asks, or if one would be ended unasked."""
    agents = _agents(home)
    if token(home) or lineage.is_from_a_session(home.tag) or set(agents) & set(psutil.Process().parents()):
        cure = "A person can run it in a terminal that is not one of Callboard's."
        raise Refusal("forbidden", f"`uninstall` can't be run from inside a session. {cure}")
    if agents and not force:
        raise _still_running(agents)


def end_everything(home: Home, *, force: bool) -> None:
    """Without `force`, it still spares a session that started after `require_consent`."""
    ours = _ours(home)
    has_left = _ask_to_leave(home, force=force)
    if home.state.is_dir():
        # With this, neither a window nor a client that reconnects starts another.
        with contextlib.suppress(OSError):
            launcher.uninstalled_mark(home).touch()
    if has_left:
        trees.wait_for(ours, HELPER_TIMEOUT)
    # Again, since keeper and sidecar each replace the other.
    for _ in range(5):
        if not (left := [*filter(trees.is_alive, ours), *_ours(home), *_agents(home)]):
            return
        if not force and (agents := _agents(home)):
            raise _still_running(agents)
        trees.end_all(_agents(home))
        trees.end_all(left, polite=0)
    raise Refusal("stop_failed", f"These survive being killed, or are another user's: {_named(left)}.")


def _ask_to_leave(home: Home, *, force: bool) -> bool:
    """This way its sessions can be restored, and windows hear that it is no crash."""

    try:
        if connection := in_thread(lambda: join(home, timeout=LEAVE_TIMEOUT)).result(ANSWER_TIMEOUT):
            connection.call("shutdown", {"force": force}, timeout=LEAVE_TIMEOUT)
            connection.wait_until_closed()
            return True
    except TimeoutError:
        pass
    except Refusal as refusal:
        if refusal.code == "sessions_running":
            raise
    return False


def _ours(home: Home) -> list[psutil.Process]:
    """Callboard's own processes, with the indexer, ssh and whatever else the sidecar has started."""
    found = [*own_processes.in_role(home, "keeper"), *own_processes.in_role(home, "autostart")]
    return found + _with_descendants(own_processes.in_role(home, "sidecar"))


def _agents(home: Home) -> list[psutil.Process]:
    """The sessions' processes, with what a session has left behind, such as a server in the background."""
    return _with_descendants([*own_processes.session_programs(home), *own_processes.with_a_token(home)])


def _with_descendants(roots: list[psutil.Process]) -> list[psutil.Process]:
    """The roots come first, since a refusal names only a few."""
    found = trees.members(roots.__contains__, but=trees.is_shared)
    return sorted(found, key=lambda each: (each not in roots, each.pid))


def _still_running(agents: list[psutil.Process]) -> Refusal:
    cure = "Stop them first, or use --force, which ends them."
    return Refusal("sessions_running", f"Sessions, or what they started, still run: {_named(agents)}. {cure}")


def _named(found: list[psutil.Process]) -> str:
    names = []
    for process in found[:MOST_NAMED]:
        with contextlib.suppress(psutil.Error, IndexError):
            names.append(f"{Path(trees.command_line(process)[0]).name} (pid {process.pid})")
    return ", ".join(names) + (f" and {len(found) - MOST_NAMED} more" if found[MOST_NAMED:] else "")
