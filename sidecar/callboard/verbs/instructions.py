import asyncio
import os
from pathlib import Path
from typing import Annotated

from callboard.calls.params import Environment, Params, about
from callboard.calls.starting import AccountName
from callboard.calls.verb import Call, Group, Verb
from callboard.core.checks import require_no_nul
from callboard.core.param_roles import ParamRole
from callboard.core.wire import Wire
from callboard.errors import Refusal
from callboard.harnesses.catalogue import Harness
from callboard.harnesses.instructions import InstructionFile, Listing
from callboard.sessions import launch
from callboard.sessions.accounts import USUAL


class InstructionsParams(Params, kw_only=True):
    harness: Annotated[
        str | None, about("Without one, all are listed.", positional=True), ParamRole.HARNESS
    ] = None
    cwd: Annotated[
        str, about("The folder that it would start in.", fill="folder", metavar="FOLDER"), ParamRole.FOLDER
    ]
    account: AccountName = None
    env: Environment


class InstructionsResult(Wire, kw_only=True):
    files: Annotated[list[InstructionFile], about("For each harness, what it loads in order, then the rest.")]


@Verb("instructions", "person", Group.SETUP, changes=False)
async def instructions(call: Call, params: InstructionsParams) -> InstructionsResult:
    """List the instruction and memory files that a harness loads in a folder, and why it skips any."""
    require_no_nul(params.cwd, *params.env.values())
    launch.require_folder(params.cwd)
    if params.harness is None and params.account is not None:
        raise Refusal("bad_params", "--account goes with a harness.")
    call.board.settings.refresh()
    harnesses = [
        harness for harness in call.board.settings.catalogue.harnesses.values() if harness.driver.instructions
    ]
    if params.harness is not None:
        harnesses = [launch.harness_named(call.board, params.harness)]
    return InstructionsResult(
        files=[file for harness in harnesses for file in await _of(call, harness, params)]
    )


async def _of(call: Call, harness: Harness, params: InstructionsParams) -> list[InstructionFile]:
    accounts = call.board.accounts
    if params.account in (None, USUAL):
        env = {
            k: v for k, v in params.env.items() if params.account is None or k not in harness.spec.account[:1]
        }
        account = accounts.chosen_by(harness, env, params.cwd)
    else:
        account = accounts.named(harness, str(params.account))
    if account is None or harness.driver.instructions is None:
        raise Refusal("unsupported", f"Callboard doesn't know which files {harness.label} loads.")
    cwd = Path(await asyncio.to_thread(os.path.realpath, params.cwd))
    known = call.board.settings.catalogue.harnesses.values()
    names = [name for each in known for name in each.driver.instruction_names]
    listing = Listing(
        harness.id, cwd, accounts.files_of(account), params.env, sorted(names, key=os.path.splitext)
    )
    try:
        await asyncio.to_thread(harness.driver.instructions, listing)
    except OSError as error:
        raise Refusal("read_failed", f"Can't read {error.filename}: {error.strerror}.") from None
    return sorted(listing.files, key=lambda file: not file.loaded)
