import asyncio
from typing import Annotated

from callboard.calls.params import Environment, Params, about
from callboard.calls.verb import Call, Group, Verb
from callboard.core.param_roles import ParamRole
from callboard.core.wire import Wire
from callboard.harnesses.catalogue import Harness
from callboard.harnesses.versions import version_of
from callboard.sessions.environment import find_program
from callboard.sources.source import Operation


class HarnessesParams(Params, kw_only=True):
    host: Annotated[str | None, about("Those of a host from `hosts ls`."), ParamRole.HOST] = None
    env: Environment


class HarnessInfo(Wire, kw_only=True):
    id: str
    label: str
    mark: str
    installed: bool
    path: str | None
    version: str | None
    tested: Annotated[str | None, about("The newest version that Callboard was tested with.")]
    install: str
    update: str


class HarnessesResult(Wire, kw_only=True):
    harnesses: list[HarnessInfo]
    warnings: list[str]


@Verb("harnesses", "anyone", Group.SETUP, changes=False, operation=Operation.LIST_HARNESSES)
async def harnesses(call: Call, params: HarnessesParams) -> HarnessesResult:
    """List the harnesses: which are installed, where, and how to get or update the rest."""
    settings = call.board.settings
    settings.refresh()
    found = await asyncio.gather(
        *(_describe(harness, dict(params.env)) for harness in settings.catalogue.harnesses.values())
    )
    return HarnessesResult(harnesses=list(found), warnings=[settings.error] if settings.error else [])


async def _describe(harness: Harness, env: dict[str, str]) -> HarnessInfo:
    path = await find_program(harness.command(env)[0], "/", env)
    return HarnessInfo(
        id=harness.id,
        label=harness.label,
        mark=harness.spec.mark,
        installed=path is not None,
        path=path,
        version=await version_of(harness.spec, path, env) if path else None,
        tested=harness.spec.tested,
        install=harness.spec.install,
        update=harness.spec.update or harness.spec.install,
    )
