"""The lines of the hosts list."""

from callboard import __version__
from callboard.core.feed import Scope
from callboard.core.model import Session
from callboard.core.order import moment
from callboard.sources.hosts import vitals
from callboard.sources.hosts.remote import Remote
from callboard.sources.source import Host


def running(scope: Scope) -> list[Session]:
    return [row for row in scope.sessions.values() if row.state != "ended"]


def closed(scope: Scope) -> list[Session]:
    """What `reopen` may bring back: those about to stop, and a person's harnesses that have ended."""
    live = running(scope)
    going_on = {row.conversation_id for row in live} - {None}
    ended = (row for row in scope.sessions.values() if row.state == "ended" and row.harness)
    return [row for row in live if row.stops_at] + [
        row for row in ended if row.parent_id is None and row.conversation_id not in going_on
    ]


def this_machine(name: str, measured: vitals.Vitals, scope: Scope, *, preferred: bool) -> Host:
    return Host(
        name=name,
        source="local",
        state="live",
        preferred=preferred,
        sessions=len(running(scope)),
        load=measured.load,
        free_memory=measured.free_memory,
        measured_at=measured.now,
        version=__version__,
        actions=["hosts/prefer"],
    )


def ssh_host(name: str, remote: Remote | None, *, preferred: bool) -> Host:
    """A disabled one has no `remote`."""
    host = Host(name=name, source="ssh", state="disabled", enabled=remote is not None, preferred=preferred)
    if remote:
        host.state = "live" if remote.is_live else "stale" if remote.trouble else "connecting"
        host.reason, host.sessions = str(remote.trouble or ""), len(running(remote.scope))
        host.plain_reason = remote.trouble.plain if remote.trouble else ""
        host.version = remote.peer.version if remote.peer else None
    if remote and remote.is_live and (peer := remote.peer):
        host.load, host.free_memory = peer.vitals.load, peer.vitals.free_memory
        host.measured_at = moment(peer.measured_at)
    may_try = host.state in ("stale", "disabled")
    host.actions = (
        ["hosts/enable"] * may_try + ["hosts/disable"] * host.enabled + ["hosts/prefer", "hosts/rm"]
    )
    return host
