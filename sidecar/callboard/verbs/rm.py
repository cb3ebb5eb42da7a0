from typing import Annotated

from callboard.core.text import counted, one_line
from callboard.core.wire import Wire
from callboard.errors import Refusal
from callboard.verbs._registry import Call, Group, OnSession, Verb, about


class RmParams(OnSession, kw_only=True):
    force: Annotated[bool, about("Also delete the prompts that it never took.")] = False


class RmResult(Wire, kw_only=True):
    id: str


@Verb("rm", "owner", Group.SESSIONS)
async def rm(call: Call, params: RmParams) -> RmResult:
    """Forget an ended session, and delete its journal."""
    session = call.session(params.session)
    if not session.tracker.exited or session.id in call.board.launching:
        raise Refusal(
            "running", f"“{session.title}” is running.", hint=f"Stop it first: `callboard stop {session.id}`."
        )
    waiting = [prompt.text for prompt in session.record.queue if not prompt.after_limit]
    if waiting and not params.force:
        count, first = counted(len(waiting), "prompt"), one_line(waiting[0], 60)
        lost = f"{count} that it never took, starting with “{first}”"
        take, drop = f"callboard unqueue {session.id}", f"callboard rm {session.id} --force"
        cure = f"Take them back with `{take}`, or drop them with `{drop}`."
        raise Refusal("unsent_prompts", f"“{session.title}” has {lost}.", hint=cure)
    call.board.remove(session)
    return RmResult(id=session.id)
