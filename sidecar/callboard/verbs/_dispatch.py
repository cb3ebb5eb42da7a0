"""Where a call is carried out: by its verb's handler, or by the source that its target belongs to."""

from typing import Any, cast

from msgspec import structs

from callboard.core.wire import Wire
from callboard.errors import Refusal
from callboard.sessions.environment import login_environment
from callboard.sources import routing
from callboard.sources.hosts import AUTO
from callboard.sources.source import Errand, Source
from callboard.verbs._registry import Call, Verb
from callboard.verbs._windows import choose_window, land

# A machine that refuses in one of these ways has changed nothing, and another may do.
UNFIT = {
    *("no_folder", "not_installed", "too_many_sessions", "old_callboard", "host_lost"),
    *("unknown_account", "unknown_harness", "unknown_persona", "unknown_project"),
}
GIVE_A_TAB = ("start", "fork", "handoff")


async def dispatch(verb: Verb, call: Call, params: Any) -> Wire:
    if call.client.is_peer:
        # It is never passed on, so machines that list each other make no loop.
        if hasattr(params, "env"):
            params = structs.replace(params, env=await login_environment(call.client.env))
        return await verb.handler(call, params)
    if verb.handler in routing.UNROUTED:
        await routing.await_row(call.board, call.parts, params)
        return await verb.handler(call, params)
    if getattr(params, "host", None) == AUTO and verb.name == "start":
        call.caller.require_person("start --host auto")
        return await _on_the_best_host(verb, call, params)
    route = await routing.route(call.board, call.parts, params)
    if route is None or route.source.runs_here(verb.name):
        return await verb.handler(call, params)
    # Over there the call has a person's rights, and nothing could hold it to an agent's.
    if not call.caller.is_person:
        raise Refusal("forbidden", "An agent may act only on sessions that this Callboard runs.")
    errand = Errand(
        verb=verb.name,
        params=params,
        result=verb.result,
        host=route.host,
        session=route.session,
        ask=route.ask,
        caller=call.caller,
        switch_to_frames=call.client.switch_to_frames,
    )
    if verb.name in GIVE_A_TAB:
        return await _start_elsewhere(call, route.source, errand)
    return await route.source.carry_out(errand)


async def _start_elsewhere(call: Call, source: Source, errand: Errand) -> Wire:
    """Its tab is in a window here."""
    params, split = errand.params, getattr(errand.params, "split", None)
    window = choose_window(call, None, params.cwd) if split else None
    started: Any = await source.carry_out(errand)
    if not getattr(params, "no_tab", False):
        land(call, started.session, window, split)
    return cast(Wire, started)


async def _on_the_best_host(verb: Verb, call: Call, params: Any) -> Wire:
    passed_over: list[Refusal] = []
    for candidate in await call.parts.hosts.candidates():
        try:
            result = await dispatch(verb, call, structs.replace(params, host=candidate.name))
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
