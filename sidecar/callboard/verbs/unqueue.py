from callboard.core.wire import Wire
from callboard.sessions import prompt_queue
from callboard.verbs._registry import Call, OnSession, verb


class UnqueueResult(Wire, kw_only=True):
    prompts: list[str]


@verb("unqueue", "owner")
async def unqueue(call: Call, params: OnSession) -> UnqueueResult:
    """Take back a session's queued prompts, and print them."""
    session = call.session(params.session)
    taken = list(session.record.queue)
    prompt_queue.withdraw(session, taken)
    return UnqueueResult(prompts=[prompt.text for prompt in taken])
