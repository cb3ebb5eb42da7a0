"""How a harness reports."""

import logging
from typing import Annotated

import msgspec

from callboard.calls.params import Done, Nothing, Params, about
from callboard.calls.verb import Call, Verb
from callboard.core.wire import Wire
from callboard.errors import Refusal
from callboard.sessions import answering
from callboard.sessions.provenance import Provenance
from callboard.sessions.rights import Caller, is_nested
from callboard.sessions.session import LiveSession
from callboard.terminal import processes

log = logging.getLogger(__name__)


class HookParams(Params, kw_only=True):
    token: Annotated[str, about("The session's `CALLBOARD_TOKEN`.")]
    id: Annotated[str, about("Names this run of the hook.")]
    payload: Annotated[bytes, about("What the harness gave the hook.")]
    again: Annotated[bool, about("The hook was being held when it lost the sidecar.")] = False


class HookResult(Wire, kw_only=True):
    output: Annotated[bytes, about("What the hook prints.")] = b""


@Verb("hook", "anyone", quiet=True, needs_identity=False)
async def hook(call: Call, params: HookParams) -> HookResult:
    """Report a harness's hook. If it asks something, the reply waits for the answer."""
    # A hook does not wait for a slow sidecar. What it left behind counts by its token, but asks nothing.
    has_left = call.client.provenance.has_exited
    caller = Caller.identify(call.board, params.token, Provenance() if has_left else call.client.provenance)
    caller.require_identity()
    session = caller.session
    if session is None or is_nested(call.board, session, call.client.pid):
        return HookResult()
    if not params.again:
        # What it printed before this hook must count before it.
        session.terminal.catch_up()
        try:
            request = session.driver.on_hook(params.payload)
        except (ValueError, RecursionError, msgspec.DecodeError) as error:
            log.warning("Session %s: a hook's payload makes no sense: %s", session.id, error)
            raise Refusal("bad_payload", f"The hook's payload makes no sense: {error}") from None
        if request and not has_left:
            session.observe(msgspec.structs.replace(request, id=params.id, held=True))
    ask = session.state.asks.for_request(params.id)
    if ask is None or has_left or (given := await answering.hold(session, params.id)) is None:
        return HookResult()
    call.client.on_close(answering.when_taken(session, params.id))
    return HookResult(output=session.driver.hook_reply(ask.content, given))


# In a session's memo: the pid that its plugin runs in.
_PLUGIN_PID = "plugin_pid"


@Verb("plugin", "anyone", quiet=True)
async def plugin(call: Call, params: Nothing) -> Done:
    """Connect the plugin that Callboard gave a harness at its launch. Only that harness's process may.

    After the reply, the connection carries that plugin's own messages.
    """
    session, pid = call.caller.session, call.client.pid
    if not (session and pid and session.driver.has_plugin and _is_harness(session, pid)):
        raise Refusal("not_harness", "Only the process of a harness that was given a plugin may connect it.")
    session.remember(_PLUGIN_PID, str(pid))
    call.client.switch_to_frames(session.driver.serve_plugin)
    return Done()


def _is_harness(session: LiveSession, pid: int) -> bool:
    """Behind a wrapper, it is the first in the session to call, which it does before it runs anything."""
    if session.state.exited or (root := session.record.lifetime.process) is None:
        return False

    def is_inside(each: int) -> bool:
        return each == root.pid or bool(processes.ancestors(each, up_to=root.pid))

    first = int(session.record.memo.get(_PLUGIN_PID, pid))
    return is_inside(pid) and (pid in (root.pid, first) or not is_inside(first))
