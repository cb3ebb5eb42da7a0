import contextlib
from typing import Annotated

from callboard.errors import Refusal
from callboard.sessions import stopping
from callboard.sessions.board import mark_interrupted
from callboard.sessions.tasks import to_its_end
from callboard.upkeep.autostart.holder import shutdown_mark
from callboard.verbs._registry import Call, Done, Group, Params, Verb, about


class ShutdownParams(Params, kw_only=True):
    force: Annotated[bool, about("Stop the running sessions too. `restore` can resume them.")] = False


@Verb("shutdown", "person", Group.CALLBOARD)
async def shutdown(call: Call, params: ShutdownParams) -> Done:
    """End the sidecar and the keeper."""
    if (live := call.board.live()) and not params.force:
        count = f"{len(live)} session{'s are' if len(live) > 1 else ' is'}"
        raise Refusal("sessions_running", f"{count} still running. Stop them first, or use --force.")
    return await to_its_end(_stop_all_and_leave(call))


async def _stop_all_and_leave(call: Call) -> Done:
    while live := call.board.live():
        for session in live:
            mark_interrupted(session)
        await stopping.stop(*live)
    with contextlib.suppress(OSError):
        shutdown_mark(call.board.home).touch()
    call.client.after_reply(lambda: call.leave("shutdown"))
    return Done()
