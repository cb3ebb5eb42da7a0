from typing import Annotated

from callboard.core.params import ParamRole
from callboard.sessions.tasks import to_its_end
from callboard.verbs._registry import Call, Environment, Group, Params, Verb, about
from callboard.verbs.hosts_ls import HostList, listed


class AddHostParams(Params, kw_only=True):
    name: Annotated[str, about("What you would give to `ssh`.", positional=True), ParamRole.RECORDED]
    install: Annotated[bool, about("Install this version there, if it has none or an older one.")] = False
    env: Environment = {}


@Verb("hosts/add", "person", Group.SETUP)
async def hosts_add(call: Call, params: AddHostParams) -> HostList:
    """Put the sessions of another machine on this board, through SSH. It must be in reach now."""
    call.parts.hosts.use_agent_of(params.env)
    await to_its_end(call.parts.hosts.add(params.name, may_install=params.install))
    return listed(call)
