from typing import Annotated, cast

from msgspec import UNSET, UnsetType, structs

from callboard.calls import starting
from callboard.calls.new_session import StartParams, preview_start, start_session
from callboard.calls.params import OneSession, about
from callboard.calls.verb import Call, Group, Verb
from callboard.calls.windows import with_a_tab
from callboard.errors import Refusal
from callboard.sources.hosts import AUTO
from callboard.sources.source import Operation

# A machine that refuses in one of these ways has changed nothing, and another may do.
UNFIT = {
    *("no_folder", "not_installed", "too_many_sessions", "old_callboard", "host_lost"),
    *("unknown_account", "unknown_harness", "unknown_persona", "unknown_project"),
}


class Started(OneSession, kw_only=True):
    host_reason: Annotated[str | UnsetType, about("Why `--host auto` chose as it did.")] = UNSET


def _reaches_input_box(call: Call, params: StartParams) -> bool:
    return bool(params.harness or params.persona)


@Verb(
    "start",
    "anyone",
    Group.SESSIONS,
    runs="here",
    reaches_input_box=_reaches_input_box,
    preview=preview_start,
    operation=Operation.START,
)
async def start(call: Call, params: StartParams) -> Started:
    """Start a harness, or any program, in a terminal of its own.

    With `--host auto`, a preferred machine wins while its load is under 100% and 1 GiB is free. Otherwise the
    least loaded one with 1 GiB free does. One that lacks the harness or the folder is passed over.
    """
    if params.host == AUTO:
        call.caller.require_person("start --host auto")
        return await _on_the_best_host(call, params)
    return await _on_its_host(call, params)


async def _on_its_host(call: Call, params: StartParams) -> Started:
    if (remote := await call.remote(params)) is None:
        return Started(session=call.board.row(await start_session(call, params)))
    has_role = bool(params.persona or params.permission_mode or params.model)
    remote = starting.with_usual_as_args(remote, has_role=has_role)
    return cast(Started, await (remote.send() if params.no_tab else with_a_tab(call, remote, params.split)))


async def _on_the_best_host(call: Call, params: StartParams) -> Started:
    passed_over: list[Refusal] = []
    for candidate in await call.parts.hosts.candidates():
        try:
            result = await _on_its_host(call, structs.replace(params, host=candidate.name))
        except Refusal as refusal:
            if refusal.code not in UNFIT:
                raise
            is_here = candidate.name == call.board.host
            passed_over.append(refusal.after(f"On {candidate.name}:") if is_here else refusal)
        else:
            reasons = [candidate.why(of_the_rest=bool(passed_over)), *(each.plain for each in passed_over)]
            return structs.replace(result, host_reason=" ".join(reasons))
    plain = " ".join(each.plain for each in passed_over)
    raise Refusal(passed_over[0].code, " ".join(map(str, passed_over)), plain=plain)
