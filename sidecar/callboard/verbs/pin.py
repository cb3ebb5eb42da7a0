import shlex
from typing import Annotated

from callboard.core.wire import Wire
from callboard.errors import Refusal
from callboard.terminal import processes
from callboard.verbs._registry import Call, Group, OnSession, Verb, about


class PinParams(OnSession, kw_only=True):
    command: Annotated[list[str], about("For a shell, the command to run in it.", rest=True)] = []
    off: Annotated[bool, about("Remove the pin.")] = False


class PinResult(Wire, kw_only=True):
    pinned: str | None


@Verb("pin", "person", Group.CONVERSATIONS)
async def pin(call: Call, params: PinParams) -> PinResult:
    """Have `restore` run a command again: one that you give to a shell, or a plain program's own."""
    session = call.session(params.session)
    record = session.record
    if params.off:
        record.pinned = None
    elif session.launched_as.driver.is_shell and params.command:
        record.pinned = shlex.join(params.command)
        if record.process and not session.tracker.exited:
            record.cwd = processes.folder(record.process.pid) or record.cwd
    elif record.harness is None and not params.command:
        record.pinned = shlex.join(record.args)
    else:
        raise Refusal("bad_params", "Pin a shell with a command after `--`, or a plain program without one.")
    session.changed()
    return PinResult(pinned=record.pinned)
