"""The switches of the hosts list."""

from typing import Annotated

from callboard.core.params import ParamRole
from callboard.sources.routing import find_host
from callboard.verbs._registry import Call, Environment, Group, Params, Verb, about
from callboard.verbs.hosts_ls import HostList, listed


class OnHost(Params, kw_only=True):
    name: Annotated[str, about("The host, as `hosts ls` names it.", positional=True), ParamRole.RECORDED]


class EnableParams(OnHost, kw_only=True):
    env: Environment = {}


class PreferParams(OnHost, kw_only=True):
    off: Annotated[bool, about("Prefer it no longer.")] = False


@Verb("hosts/enable", "person", Group.SETUP, repeatable=True, for_views=True)
async def hosts_enable(call: Call, params: EnableParams) -> HostList:
    """Use a host again. If its link is lost, try it at once."""
    call.parts.hosts.use_agent_of(params.env)
    return await _set(call, params.name, enabled=True)


@Verb("hosts/disable", "person", Group.SETUP, repeatable=True, for_views=True)
async def hosts_disable(call: Call, params: OnHost) -> HostList:
    """Leave a host alone, but keep it listed. Its sessions go on running."""
    return await _set(call, params.name, enabled=False)


@Verb("hosts/prefer", "person", Group.SETUP, repeatable=True, for_views=True)
async def hosts_prefer(call: Call, params: PreferParams) -> HostList:
    """Have `start --host auto` take a host for as long as it has room."""
    return await _set(call, params.name, preferred=not params.off)


@Verb("hosts/rm", "person", Group.SETUP)
async def hosts_rm(call: Call, params: OnHost) -> HostList:
    """Forget an SSH host. Its sessions go on running, and nothing is removed from it."""
    call.parts.hosts.remove(params.name)
    return listed(call)


async def _set(call: Call, name: str, **switch: bool) -> HostList:
    source = await find_host(call.parts, name)
    await source.set_host(name, **switch)
    return listed(call)
