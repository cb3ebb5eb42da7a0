"""The one way that a verb is run: rights before it, and after it the caller's view and the timeline."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from typing import Any

from callboard.core.activity import Activity, Actor, Detail
from callboard.core.feed import LOCAL
from callboard.core.model import Session
from callboard.core.project import Project
from callboard.core.text import is_unicode, one_line
from callboard.core.wire import Wire, given_fields
from callboard.errors import Refusal
from callboard.sources.routing import find_row
from callboard.verbs._for_the_lead import for_the_lead
from callboard.verbs._registry import Call, Verb

# The only text parameters that are recorded. Any other may be a prompt, keys or a secret.
RECORDED = {
    *("account", "branch", "choice", "cwd", "harness", "host", "key", "model", "name", "persona"),
    *("project", "state", "to", "worktree"),
}
# They come after the change was made, so they don't turn it into a refusal.
AFTER_THE_FACT = ("timeout", "turn_failed")
# What an agent has left behind may still learn that the sidecar runs.
# A hook shows its token in its parameters, and is identified there.
FOR_NOBODY = ("initialize", "status", "version", "hook")
ABOUT_RIGHTS = ("forbidden", "bad_token")


async def perform(verb: Verb, call: Call, params: Any, act: Callable[[], Awaitable[Wire]]) -> Wire:
    timeline, target = call.parts.timeline, _target(call, params)
    # A change is recorded before it is made, so that it precedes its effects and no crash can hide it.
    event = _event(verb, call, params, target) if verb.changes and not verb.quiet else None
    if event:
        timeline.record(event)
    outcome = "internal"
    try:
        _check(verb, call, params, target)
        result = call.reach.narrowed(await (for_the_lead(verb, call, params) if call.caller.lead else act()))
        outcome = "done"
        if event and isinstance(made := getattr(result, "session", None), Session) and made.id != target:
            event.details |= {"from": target} if target else {}
            timeline.point_at(event, made.id)
        if isinstance(saved := getattr(result, "project", None), Project):
            call.concerns.append(saved.id)
        return result
    except asyncio.CancelledError:
        outcome = "left"
        raise
    except Refusal as refusal:
        outcome = refusal.code
        if outcome == "forbidden" or (outcome == "bad_token" and not verb.quiet):
            event = event or _event(verb, call, params, target)
        if event and outcome not in AFTER_THE_FACT:
            _mark_refused(event, refusal)
        if outcome == "forbidden" and call.caller.explanation:
            raise refusal.reworded(lambda words: f"{words} {call.caller.explanation}") from None
        raise
    finally:
        if event:
            event.outcome = outcome
            if call.concerns and not event.project:
                event.project = call.concerns[-1]
            timeline.record(event)


def _target(call: Call, params: Any) -> str | None:
    """The id of the session that a call names. A name that fits none is for the verb to refuse."""
    with contextlib.suppress(Refusal):
        if isinstance(reference := getattr(params, "session", None), str):
            if reference == "self":
                return call.caller.session.id if call.caller.session else None
            return find_row(call.board, reference).id
    asker = call.board.feed.asker(key) if isinstance(key := getattr(params, "key", None), str) else None
    return asker.id if asker else None


def _check(verb: Verb, call: Call, params: Any, target: str | None) -> None:
    """Verbs check their targets too. This is for the one that forgets."""
    if verb.name not in FOR_NOBODY or call.client.token is not None:
        call.caller.require_identity()
    if verb.rights == "person":
        call.caller.require_person(verb.name)
    if getattr(params, "host", None) not in (None, "", LOCAL, call.board.host) and not call.caller.is_person:
        raise Refusal("forbidden", "An agent may not act on another machine.")
    if target and verb.rights == "owner":
        call.caller.require_owner_of(target)
    elif target:
        call.reach.require_session(target)
    if verb.changes and (prompt := _prompt_for_a_harness(verb, call, params, target)):
        call.caller.require_may_prompt(prompt)


def _prompt_for_a_harness(verb: Verb, call: Call, params: Any, target: str | None) -> str | None:
    if verb.name in ("send", "answer"):
        session = call.board.sessions.get(target or "")
        if session is None or not session.tracker.has_rules:
            return None
        ask = session.tracker.asks.open.get(params.key) if verb.name == "answer" else None
        # What answers a real question never reaches the input box, and may well be a path.
        return None if ask and ask.origin in ("request", "screen") else str(params.text)
    is_plain = verb.name == "start" and not (params.harness or params.persona)
    return None if is_plain else getattr(params, "prompt", None)


def _event(verb: Verb, call: Call, params: Any, target: str | None) -> Activity:
    event = call.parts.timeline.event("change", target, details=_details(params))
    event.verb, event.outcome = verb.name, "pending"
    event.actor = Actor(kind="person" if call.caller.is_person else "agent", client=call.client.name)
    if lead := call.caller.lead:
        event.actor.name, event.project = "Lead", event.project or lead
    if own := call.caller.session:
        event.actor.session_id, event.actor.name = own.id, own.record.name
        if target is None and event.actor.kind == "agent":
            event.project = own.record.place.project
    return event


def _mark_refused(event: Activity, refusal: Refusal) -> None:
    event.kind = "refusal"
    if refusal.code == "bad_token":
        event.actor.kind = "unknown"
    # Other messages may quote what was given.
    if refusal.code in ABOUT_RIGHTS:
        event.text = str(refusal)


def _details(params: Any) -> dict[str, Detail]:
    details: dict[str, Detail] = {}
    for field, value in given_fields(params):
        if isinstance(value, bool | float) or (isinstance(value, int) and value.bit_length() < 64):
            details[field.encode_name] = value
        elif field.name in RECORDED and isinstance(value, str) and is_unicode(value):
            details[field.encode_name] = one_line(value, 300)
        elif field.name in RECORDED and isinstance(value, list) and value:
            details[field.encode_name] = [one_line(str(each), 80) for each in value[:20]]
    return details
