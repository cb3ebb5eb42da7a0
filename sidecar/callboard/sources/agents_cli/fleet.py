"""All that the stream has said so far, by device and by session. It knows no clock and no process."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from msgspec import structs

from callboard.core.text import one_line
from callboard.sources.agents_cli import wire
from callboard.sources.agents_cli.wire import Attention, Envelope, Row

# Seconds. A smaller difference between two clocks can't be told from the stream's delay.
CLOCK_TOLERANCE = 5


def device_name(host: str) -> str:
    """As agents-cli spells it."""
    return re.sub(r"[^a-z0-9_-]", "-", host.partition(".")[0].strip().lower()[:80]) or "unknown"


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:8]


@dataclass(frozen=True, slots=True)
class ReceivedItem:
    """An attention item, with the row key that it came under."""

    item: Attention
    row_key: str
    at: float


@dataclass(eq=False, slots=True)
class Device:
    """One scope of the stream."""

    name: str
    # By row key.
    agents: dict[str, "Agent"] = field(default_factory=dict)
    # By agents-cli's session id.
    attention: dict[str, ReceivedItem] = field(default_factory=dict)
    # Why its rows may be out of date.
    lost: str | None = "It has not reported yet."
    was_reset: bool = False
    # Its last reset was empty, which means "unknown" if it turns out to be unavailable.
    emptied: bool = False
    # Add this to its times to get ours.
    lag: float = 0

    def our_time(self, seconds: float | None, received_at: float) -> float:
        """On this machine's clock, and never later than when we heard of it."""
        return received_at if seconds is None else max(0, min(seconds + self.lag, received_at))


@dataclass(eq=False, slots=True)
class Agent:
    """One row of the stream."""

    id: str
    # The device that runs it, which need not be the one that reports it.
    owner: str
    device: Device
    row: Row
    received_at: float

    @classmethod
    def of(cls, row: Row, device: Device, now: float) -> "Agent":
        """A row key changes when its session ends, so it names only a session that has no id yet."""
        owner = device_name(row.machine or row.source_device or device.name)
        short = re.sub(r"\W", "", row.session_id or "", flags=re.ASCII)[:8] or "new"
        return cls(
            f"{owner}:{short}-{digest(row.kind, row.session_id or row.row_key)}", owner, device, row, now
        )

    def key_of(self, received: ReceivedItem) -> str:
        """Our key for its attention item."""
        return f"{self.id}-{digest(received.item.key)}"

    @property
    def has_ended(self) -> bool:
        row = self.row
        if row.previous or row.pid_alive is False or row.status in ("closed", "crashed"):
            return True
        is_lost = row.status in ("abandoned", "orphaned") or row.phase == "failed"
        return row.phase == "done" or (is_lost and not row.pid_alive)

    @property
    def attention(self) -> ReceivedItem | None:
        return None if self.has_ended else self.device.attention.get(self.row.session_id or "")


class Fleet:
    def __init__(self) -> None:
        self.devices: dict[str, Device] = {}
        # The ids of the sessions that have changed. Whoever shows them takes them out.
        self.changed: set[str] = set()
        # One session may be on several rows.
        self._by_id: dict[str, list[Agent]] = {}

    def find(self, agent_id: str) -> Agent | None:
        """A live row says more than an ended one, and the owner's more than another device's."""
        return min(
            reversed(self._by_id.get(agent_id, [])),
            key=lambda agent: (agent.has_ended, agent.owner != agent.device.name),
            default=None,
        )

    def agents(self) -> Iterator[Agent]:
        return (agent for device in self.devices.values() for agent in device.agents.values())

    def clear(self) -> None:
        self.devices, self.changed, self._by_id = {}, set(), {}

    def apply(self, event: Envelope, now: float) -> Iterator[None]:
        """It pauses between the rows of a reset, of which nothing shows until the last is read."""
        if not event.scope:
            return
        name = device_name(event.scope)
        if event.type == "scope" or (event.type == "reset" and event.agents is not None):
            self.devices.setdefault(name, Device(name))
        if not (device := self.devices.get(name)):
            return
        if event.type == "reset":
            yield from self._reset(device, event, now)
        elif event.type == "scope" and event.status == "unavailable":
            self._mark(device, one_line(event.reason or "agents-cli can't reach it.", 200))
        elif event.type == "heartbeat":
            self._compare_clocks(device, event, now)
        elif device.was_reset:
            self._update(device, event, now)

    def believe_empty_resets(self) -> None:
        """Call this a moment after an empty reset, since no status need follow one."""
        for device in self.devices.values():
            if device.lost is None:
                self._finish_emptying(device)

    def lose(self, reason: str) -> None:
        """The stream has ended. The next one starts with resets."""
        for device in self.devices.values():
            device.was_reset = device.emptied = False
            self._mark(device, reason)

    def note_stopped(self, agent_id: str) -> None:
        """The stream may take many seconds to say so."""
        for agent in self._by_id.get(agent_id, []):
            agent.row = structs.replace(agent.row, status="closed")
        self.changed.add(agent_id)

    def _reset(self, device: Device, event: Envelope, now: float) -> Iterator[None]:
        if event.agents is None:
            return
        agents, attention = {}, {}
        for position, raw in enumerate(event.agents):
            if row := wire.tolerantly(raw, Row):
                row.row_key = row.row_key or f"#{position}"
                agents[row.row_key] = Agent.of(row, device, now)
            yield
        for raw in wire.items(event.attention) or []:
            if (item := wire.tolerantly(raw, Attention)) and item.key and item.session_id:
                attention[item.session_id] = ReceivedItem(item, item.key, now)
            yield
        device.was_reset, device.emptied = True, bool(device.agents) and not agents
        if device.emptied:
            self._mark(device, None)
        else:
            self._replace(device, agents)
            device.attention, device.lost = attention, None

    def _update(self, device: Device, event: Envelope, now: float) -> None:
        if event.type == "scope" and event.status == "available":
            self._finish_emptying(device)
            self._mark(device, None)
        elif event.type == "agent.upsert" and (row := wire.tolerantly(event.agent, Row)):
            self._finish_emptying(device)
            row.row_key = event.row_key or row.row_key
            self._remove(device, row.row_key)
            self._add(Agent.of(row, device, now))
        elif event.type == "agent.remove":
            self._remove(device, event.row_key)
        elif event.type == "attention.upsert" and (item := wire.tolerantly(event.attention, Attention)):
            self._finish_emptying(device)
            self._put_item(device, ReceivedItem(item, event.row_key, now))
        elif event.type == "attention.remove":
            self._remove_item(device, event.row_key)

    def _put_item(self, device: Device, received: ReceivedItem) -> None:
        """A session has one item, so a new one replaces the last. The closing of an older one does not."""
        item, known = received.item, device.attention.get(received.item.session_id)
        is_late = known and known.item.key != item.key and item.state not in (None, "open")
        if item.key and item.session_id and not is_late:
            device.attention[item.session_id] = received
            self._touch(device, item.session_id)

    def _remove_item(self, device: Device, row_key: str) -> None:
        """`row_key` may be the item's own key, or its agent's."""
        agent = device.agents.get(row_key)
        for session_id, received in device.attention.items():
            if row_key in (received.row_key, received.item.key) or (agent and agent.attention is received):
                del device.attention[session_id]
                self._touch(device, session_id)
                return

    def _compare_clocks(self, device: Device, heartbeat: Envelope, now: float) -> None:
        """Only a heartbeat is sure to be fresh: a late reader's reset has the time of the first."""
        lag = now - heartbeat.captured_at / 1000 if heartbeat.captured_at else device.lag
        if abs(lag - device.lag) > CLOCK_TOLERANCE:
            device.lag = lag
            self.changed.update(agent.id for agent in device.agents.values())

    def _mark(self, device: Device, lost: str | None) -> None:
        if device.lost != lost:
            device.lost = lost
            self.changed.update(agent.id for agent in device.agents.values())

    def _touch(self, device: Device, session_id: str) -> None:
        self.changed.update(each.id for each in device.agents.values() if each.row.session_id == session_id)

    def _finish_emptying(self, device: Device) -> None:
        if device.emptied:
            device.emptied, device.attention = False, {}
            self._replace(device, {})

    def _replace(self, device: Device, agents: dict[str, Agent]) -> None:
        for row_key in list(device.agents):
            self._remove(device, row_key)
        for agent in agents.values():
            self._add(agent)

    def _add(self, agent: Agent) -> None:
        agent.device.agents[agent.row.row_key] = agent
        self._by_id.setdefault(agent.id, []).append(agent)
        self.changed.add(agent.id)

    def _remove(self, device: Device, row_key: str) -> None:
        if agent := device.agents.pop(row_key, None):
            self._by_id[agent.id].remove(agent)
            if not self._by_id[agent.id]:
                del self._by_id[agent.id]
            self.changed.add(agent.id)
