import logging
from typing import Annotated

import msgspec

from callboard.core.wire import Wire
from callboard.errors import Refusal
from callboard.sessions import answering
from callboard.sessions.provenance import Provenance
from callboard.sessions.rights import Caller, is_nested
from callboard.verbs._registry import Call, Params, Verb, about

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
            request = session.harness.on_hook(params.payload)
        except (ValueError, RecursionError, msgspec.DecodeError) as error:
            log.warning("Session %s: a hook's payload makes no sense: %s", session.id, error)
            raise Refusal("bad_payload", f"The hook's payload makes no sense: {error}") from None
        if request and not has_left:
            session.observe(msgspec.structs.replace(request, id=params.id, held=True))
    ask = session.tracker.asks.for_request(params.id)
    if ask is None or has_left or (given := await answering.hold(session, params.id)) is None:
        return HookResult()
    call.client.on_close(answering.when_taken(session, params.id))
    return HookResult(output=session.harness.hook_reply(ask.need, given))
