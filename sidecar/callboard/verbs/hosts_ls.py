import asyncio
from typing import Annotated

from callboard.core.host import Host
from callboard.core.wire import Wire
from callboard.sources.routing import sources_among
from callboard.verbs._registry import Call, Group, Params, Verb, about, notification


class HostsParams(Params, kw_only=True):
    watch: Annotated[bool, about("Send `hosts/changed` from now on.", hidden=True)] = False


@notification("hosts/changed")
class HostList(Wire, kw_only=True):
    """All the machines, this one first."""

    hosts: list[Host]


_watching: set[object] = set()


@Verb("hosts/ls", "person", Group.SETUP, repeatable=True, changes=False, for_views=True)
async def hosts_ls(call: Call, params: HostsParams) -> HostList:
    """List the machines, with their state, and their load and free memory as of now."""
    await asyncio.gather(*(source.measure_hosts() for source in sources_among(call.parts)))
    if params.watch and call.client not in _watching:
        _watch(call)
    return listed(call)


def listed(call: Call) -> HostList:
    """Of two by one name, calls go to the first."""
    by_name: dict[str, Host] = {}
    for source in sources_among(call.parts):
        for host in source.hosts():
            by_name.setdefault(host.name, host)
    return HostList(hosts=list(by_name.values()))


def _watch(call: Call) -> None:
    def tell() -> None:
        call.client.notify("hosts/changed", listed(call))

    def stop() -> None:
        _watching.remove(call.client)
        for source in sources_among(call.parts):
            source.on_hosts_changed.remove(tell)

    _watching.add(call.client)
    for source in sources_among(call.parts):
        source.on_hosts_changed.append(tell)
    call.client.on_close(stop)
