"""agents-cli's devices, as entries of the hosts list."""

import time

from callboard.core.order import by_name, moment
from callboard.errors import Refusal
from callboard.sources.agents_cli import commands, wire
from callboard.sources.agents_cli.fleet import Device, Fleet, device_name
from callboard.sources.agents_cli.program import Program
from callboard.sources.agents_cli.wire import Health, Listed, Placement
from callboard.sources.source import Host, HostState

SOURCE = "agents-cli"
# In seconds.
TIMEOUT = 8


class Devices:
    def __init__(self, program: Program, fleet: Fleet) -> None:
        self._program, self._fleet = program, fleet
        self._listed: dict[str, Listed] = {}
        self._listed_at = 0.0
        # Why they could not be listed.
        self.trouble = ""

    def hosts(self) -> list[Host]:
        """This machine is left out, since it is in the list already."""
        names = (self._listed.keys() | self._fleet.devices.keys()) - {self._program.device}
        return [self._host(name, self._fleet.devices.get(name)) for name in sorted(names, key=by_name)]

    def spelling(self, name: str) -> str:
        return commands.word(self._listed[name].name if name in self._listed else name, "a device")

    async def measure(self) -> None:
        try:
            output = await self._program.do("devices", "list", "--json", timeout=TIMEOUT)
        except Refusal as refusal:
            self.trouble = "" if refusal.code == "not_installed" else str(refusal)
            return
        entries = wire.items(output[max(0, (b"\n" + output).find(b"\n[")) :])
        if entries is None:
            self.trouble = "`agents devices list --json` printed no list."
            return
        listed = (wire.tolerantly(entry, Listed) for entry in entries)
        self._listed = {device_name(each.name): each for each in listed if each and each.name}
        self._listed_at, self.trouble = time.time(), ""

    async def set(self, name: str, *, enabled: bool | None, preferred: bool | None) -> None:
        device = self.spelling(name)
        if enabled is not None:
            verb = "enable" if enabled else "disable"
            await self._program.do("devices", verb, device, timeout=TIMEOUT)
        if preferred is not None:
            setting = ("auto-launch.preferred", "on" if preferred else "--unset")
            await self._program.do("devices", "config", device, *setting, timeout=TIMEOUT)
        await self.measure()

    def _host(self, name: str, device: Device | None) -> Host:
        listed = self._listed.get(name, Listed())
        health, config = listed.health or Health(), listed.config or Placement()
        enabled = config.auto_launch_enabled is not False and listed.auto_skip != "off"
        is_offline = health.reachable is False or listed.auto_skip == "offline"
        lost = device.lost if device else "agents-cli can't reach it." if is_offline else None
        state: HostState = "disabled" if not enabled else "stale" if lost else "live"
        load, free = (None, None) if is_offline else (health.load_percent, health.mem_free_bytes)
        return Host(
            name=name,
            source=SOURCE,
            state=state,
            reason=lost or self.trouble,
            enabled=enabled,
            preferred=bool(config.auto_launch_preferred),
            sessions=sum(not agent.has_ended for agent in device.agents.values()) if device else 0,
            load=None if load is None else round(load / 100, 2),
            free_memory=None if free is None else int(min(max(free, 0), 2**62)),
            measured_at=None if load is None and free is None else moment(self._listed_at),
            actions=["hosts/disable" if enabled else "hosts/enable", "hosts/prefer"],
        )
