"""The SSH hosts: which there are, and what is asked of them."""

import asyncio
import contextlib
import re
import time

from callboard import __version__
from callboard.core.feed import LOCAL, Feed, FeedEvent, SessionRemove, SessionUpsert
from callboard.core.model import Session
from callboard.core.order import by_name, moment
from callboard.core.wire import Wire
from callboard.errors import Refusal
from callboard.install import launcher
from callboard.sessions.tasks import in_background
from callboard.sources.hosts import artifacts, choice, listing, vitals
from callboard.sources.hosts.forwarding import attach, forward
from callboard.sources.hosts.listing import running
from callboard.sources.hosts.peer import Lost, Peer, connected
from callboard.sources.hosts.remote import SCOPE_PREFIX, Remote
from callboard.sources.hosts.ssh import SOCKET_PREFIX, Ssh
from callboard.sources.source import Handlers, Host, Operation, RemoteCall, Source
from callboard.store.database import Store
from callboard.system.home import Home

AUTO = "auto"
NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.@+-]{0,252}")
# In seconds.
READY_TIMEOUT = 3
MEASURE_TIMEOUT = 3
ADD_TIMEOUT = 30
FRESH = 60
GATHER = 0.2


class Stored(Wire, kw_only=True):
    # Whether each is enabled.
    hosts: dict[str, bool] = {}
    # This machine is `local`.
    preferred: set[str] = set()


class Hosts(Source):
    scope_prefix = SCOPE_PREFIX

    def __init__(self, feed: Feed, store: Store, home: Home, host: str) -> None:
        super().__init__()
        self._feed, self._store, self._home, self._host = feed, store, home, host
        self._stored = store.load_json("hosts", Stored, Stored())
        self._remotes: dict[str, Remote] = {}
        # Where the person's agent listens now, which may not be where it did when the sidecar started.
        self._ssh_env: dict[str, str] = {}
        self._counts: dict[str, int] = {}
        self._changed_scopes: set[str] = set()
        self._ready_by = time.monotonic() + READY_TIMEOUT
        for leftover in home.socket.parent.glob(f"{SOCKET_PREFIX}*"):
            leftover.unlink(missing_ok=True)
        for name, enabled in self._stored.hosts.items():
            if enabled:
                self._connect(name)
        feed.listeners.append(self._on_feed_event)

    def is_needed(self) -> bool:
        """The sidecar stays to notify of the sessions that run on hosts."""
        return any(remote.is_live and running(remote.scope) for remote in self._remotes.values())

    def leave(self) -> None:
        for remote in self._remotes.values():
            remote.leave()

    # Calls

    async def ready(self) -> None:
        for remote in list(self._remotes.values()):
            await remote.until_settled(max(0, self._ready_by - time.monotonic()))

    def handlers(self) -> Handlers:
        return {
            Operation.ATTACH: lambda call: attach(self._remote_for(call), call),
            Operation.FETCH: self._fetch,
        }

    async def otherwise(self, call: RemoteCall) -> Wire:
        return await forward(self._remote_for(call), call)

    async def _fetch(self, call: RemoteCall) -> Wire:
        if call.session is None:
            return await self.otherwise(call)
        copies = self._home.state / "fetched"
        copy = await artifacts.copy(self._remote_for(call), call.session, call.params.path, copies)
        return call.reply(path=str(copy))

    def _remote_for(self, call: RemoteCall) -> Remote:
        if (remote := self._remotes.get(call.host)) is None:
            cure = f"Run `callboard hosts enable {call.host}`."
            raise Refusal("host_disabled", f"{call.host} is disabled.", hint=cure)
        return remote

    async def mark_seen(self, row: Session) -> None:
        if remote := self._remotes.get(row.host):
            with contextlib.suppress(Lost):
                await remote.live_peer().call("seen", {"session": remote.translation.theirs(row.id)}, object)

    async def candidates(self) -> list[choice.Candidate]:
        """For `--host auto`, best first."""
        await self.measure_hosts()
        machines = [(LOCAL, self._vitals(), self._feed.local)]
        machines += [(r.name, r.peer.vitals, r.scope) for r in self._remotes.values() if r.is_live and r.peer]
        young = moment(time.time() - FRESH)
        return choice.ranked(
            choice.Candidate(
                name=self._host if name == LOCAL else name,
                preferred=name in self._stored.preferred,
                load=measured.load,
                free_memory=measured.free_memory,
                cores=measured.cores,
                fresh=sum(row.started_at > young for row in running(scope)),
            )
            for name, measured, scope in machines
        )

    def closed_since(self, seconds: float) -> Session | None:
        """The session that was closed last on a host in reach, if that was later."""

        def closed_at(row: Session) -> float:
            return (row.stops_at or row.state_since).timestamp()

        rows = (row for each in self._remotes.values() if each.is_live for row in listing.closed(each.scope))
        return max((row for row in rows if closed_at(row) > seconds), key=closed_at, default=None)

    # The list

    def hosts(self) -> list[Host]:
        preferred = self._stored.preferred
        return [
            listing.this_machine(self._host, self._vitals(), self._feed.local, preferred=LOCAL in preferred),
            *(
                listing.ssh_host(name, self._remotes.get(name), preferred=name in preferred)
                for name in sorted(self._stored.hosts, key=by_name)
            ),
        ]

    async def measure_hosts(self) -> None:
        await self.ready()
        if measuring := [in_background(remote.measure()) for remote in self._remotes.values()]:
            await asyncio.wait(measuring, timeout=MEASURE_TIMEOUT)

    def use_agent_of(self, env: dict[str, str]) -> None:
        if agent := env.get("SSH_AUTH_SOCK"):
            self._ssh_env["SSH_AUTH_SOCK"] = agent

    async def add(self, name: str, *, may_install: bool) -> None:
        """Adds a host only if it can be joined. One that is there already is checked, or upgraded."""
        self._check_name(name)
        ssh = self._ssh(name)
        try:
            is_behind = launcher.is_newer(__version__, await self._try(ssh))
        except Refusal as refusal:
            if not may_install or refusal.code not in ("no_callboard", "old_callboard"):
                raise
            is_behind = True
        if may_install and is_behind:
            from callboard.sources.hosts.install import install

            await install(ssh)
            await self._try(ssh)
        await self._enable(name)

    def remove(self, name: str) -> None:
        if name not in self._stored.hosts:
            raise Refusal("unknown_host", f"There is no SSH host {name!r}.", hint="See `callboard hosts ls`.")
        self._disconnect(name)
        del self._stored.hosts[name]
        self._stored.preferred.discard(name)
        self._save()

    async def set_host(
        self, name: str, *, enabled: bool | None = None, preferred: bool | None = None
    ) -> None:
        is_here = name not in self._stored.hosts
        if is_here and enabled is False:
            raise Refusal("not_supported", f"{name} is this machine, which can't be disabled.")
        if preferred is not None:
            change = self._stored.preferred.add if preferred else self._stored.preferred.discard
            change(LOCAL if is_here else name)
        if enabled is False:
            self._stored.hosts[name] = False
            self._disconnect(name)
        self._save()
        if enabled and not is_here:
            await self._enable(name)

    async def _enable(self, name: str) -> None:
        self._stored.hosts[name] = True
        remote = self._remotes.get(name) or self._connect(name)
        remote.try_now()
        self._save()
        await remote.until_settled(ADD_TIMEOUT)

    def _save(self) -> None:
        self._store.save_json("hosts", self._stored)
        self.on_hosts_changed.tell()

    def _check_name(self, name: str) -> None:
        if not NAME.fullmatch(name):
            rule = "has letters, digits and `_.@+-`, and starts with a letter or a digit"
            cure = "Give the host such a name in your SSH config."
            raise Refusal("bad_host", f"{name[:80]!r} is no host's name, which {rule}. {cure}")
        if name in (LOCAL, AUTO, self._host):
            meaning = "any host" if name == AUTO else "this machine"
            raise Refusal(
                "bad_host", f"{name!r} means {meaning}. Give the host another name in your SSH config."
            )

    # The links

    def _vitals(self) -> vitals.Vitals:
        return vitals.measure(self._store, self._home, self._host)

    def _ssh(self, name: str) -> Ssh:
        return Ssh(name, self._home.socket.parent, self._ssh_env)

    async def _try(self, ssh: Ssh) -> str:
        """Connects once, and returns the version of Callboard there."""
        async with connected(ssh) as peer:
            self._require_new(peer)
            return peer.version

    def _connect(self, name: str) -> Remote:
        self._remotes[name] = Remote(
            self._feed, self._home, self._ssh(name), self._require_new, self.on_hosts_changed.tell
        )
        return self._remotes[name]

    def _disconnect(self, name: str) -> None:
        if remote := self._remotes.pop(name, None):
            remote.close()

    def _require_new(self, peer: Peer) -> None:
        """Refuses a machine that is known by another name, since its sessions would show twice."""
        known = {vitals.machine(self._store, self._host): "this machine"}
        known |= {
            r.peer.vitals.machine: r.name for r in self._remotes.values() if r.peer and r.name != peer.host
        }
        if same := known.get(peer.vitals.machine):
            raise Refusal("same_machine", f"{peer.host} is {same} by another name, so it is shown already.")

    def _on_feed_event(self, event: FeedEvent) -> None:
        """For whoever has the list open, a machine is measured again when a session starts or ends on it."""
        if self.on_hosts_changed and isinstance(event, SessionUpsert | SessionRemove):
            if not self._changed_scopes:
                asyncio.get_running_loop().call_later(GATHER, self._count_again)
            self._changed_scopes.add(event.scope)

    def _count_again(self) -> None:
        machines = {self._feed.local: None} | {each.scope: each for each in self._remotes.values()}
        for scope, remote in machines.items():
            if scope.name in self._changed_scopes and len(running(scope)) != self._counts.get(scope.name):
                self._counts[scope.name] = len(running(scope))
                if remote:
                    in_background(remote.measure())
                else:
                    self.on_hosts_changed.tell()
        self._changed_scopes.clear()
