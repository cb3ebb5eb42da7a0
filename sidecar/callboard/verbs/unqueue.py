from typing import Annotated

from msgspec import Meta

from callboard.core import prompts
from callboard.core.text import counted
from callboard.core.wire import Wire
from callboard.errors import Refusal
from callboard.sessions import prompt_queue
from callboard.verbs._registry import Call, Group, OnSession, Verb, about


class UnqueueParams(OnSession, kw_only=True):
    index: Annotated[
        Annotated[int, Meta(ge=1)] | None,
        about("Only this one, counted from 1 as `show` lists them: queued, then unsent.", metavar="N"),
    ] = None


class UnqueueResult(Wire, kw_only=True):
    prompts: list[str]


@Verb("unqueue", "owner", Group.DRIVING, for_views=True)
async def unqueue(call: Call, params: UnqueueParams) -> UnqueueResult:
    """Take back a session's queued and unsent prompts, or one of them, and print them whole."""
    session = call.session(params.session)
    listed = [*prompts.queued(session.record), *prompts.unsent(session.record)]
    if params.index and params.index > len(listed):
        count = counted(len(listed), "waiting prompt")
        raise Refusal("no_such_prompt", f"“{session.title}” has {count}.", hint="See `callboard show`.")
    wanted = [listed[params.index - 1]] if params.index else listed
    taken = [prompt for prompt in wanted if prompt_queue.can_withdraw(session, prompt)]
    if params.index and not taken:
        raise Refusal("already_sent", "That prompt has just been submitted, so it can't be taken back.")
    prompt_queue.withdraw(session, taken)
    return UnqueueResult(prompts=[prompt.text for prompt in taken])
