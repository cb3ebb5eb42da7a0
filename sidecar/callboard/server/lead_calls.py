"""A Lead's calls. One that changes something runs only as a person saw it and confirmed it."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from callboard.calls.verb import Call
from callboard.core.param_roles import ParamRole, fields_in, value_in, with_value
from callboard.core.text import one_line, readable
from callboard.core.wire import Wire, given_fields
from callboard.errors import Refusal
from callboard.lead.preview import Preview, no_longer_as_shown
from callboard.lead.turn import TurnSetup
from callboard.sessions.session import LiveSession


async def run(call: Call, params: Any, route: Callable[[Call, Any], Awaitable[Wire]]) -> Wire:
    verb, turn = call.verb, call.parts.leads.turn(call.caller.lead or "")
    # For a read too: an environment decides which gh and git run, and nobody is shown it.
    params = with_value(params, ParamRole.ENVIRONMENT, dict(turn.setup.env))
    params = with_value(params, ParamRole.USUAL_ARGS, turn.setup.usual_args)
    if not verb.changes:
        if verb.group:
            turn.conversation_log.add(
                "read", one_line(f"{verb.words} {value_in(params, ParamRole.SESSION) or ''}", 80)
            )
        return await route(call, params)
    if not verb.group:
        raise Refusal("forbidden", f"The Lead may not call `{verb.name}`.")
    with turn.waiting_for_us():
        try:
            params = _pinned(call, turn.setup, params)
            shown = await _preview(call, turn.setup, params)
        except Refusal as refusal:
            turn.conversation_log.add(
                "action", f"“{verb.words}”", state="failed", error=readable(refusal.plain)
            )
            raise
        place = call.parts.projects.place_of(turn.setup.cwd)
        action = await call.parts.leads.confirmations.until_confirmed(turn, place, shown)
        try:
            now = await _preview(call, turn.setup, params)
            if (now.detail, now.warnings) != (shown.detail, shown.warnings):
                raise no_longer_as_shown()
            # Still as the Lead, so that each verb's own checks on agents hold.
            result = await route(replace(call, confirmed_prompt=shown.prompt), params)
        except (Exception, asyncio.CancelledError) as error:
            # A timeout comes after the change was made.
            is_refusal = isinstance(error, Refusal) and error.code != "timeout"
            turn.conversation_log.settle(action, "failed" if is_refusal else "unknown", str(error) or None)
            raise
        turn.conversation_log.settle(action, "done")
        return result


def _pinned(call: Call, setup: TurnSetup, params: Any) -> Any:
    """The same parameters, with nothing that could come to mean something else."""
    if (reference := value_in(params, ParamRole.SESSION)) is not None:
        if reference == "self":
            raise Refusal("no_self", "The Lead has no session of its own. Name one.")
        params = with_value(params, ParamRole.SESSION, call.board.feed.find(reference).id)
    if (reference := value_in(params, ParamRole.PROJECT)) is not None:
        params = with_value(params, ParamRole.PROJECT, call.parts.projects.find(reference, setup.cwd).id)
    return params


async def _preview(call: Call, setup: TurnSetup, params: Any) -> Preview:
    """It refuses what no Confirm could allow, so that the person isn't asked in vain."""
    unshown = fields_in(params, ParamRole.ENVIRONMENT, ParamRole.USUAL_ARGS)
    facts = {
        each.name.replace("_", " "): value for each, value in given_fields(params) if each.name not in unshown
    }
    title = f"“{call.verb.words}”"
    if session := _target(call, params):
        title += f" on {one_line(session.title, 60)}"
    if name := value_in(params, ParamRole.SESSION_NAME):
        title += f" as {one_line(name, 60)}"
    _require_in_project(call, setup, params)
    preview = Preview(title, setup, facts)
    if call.verb.preview:
        await call.verb.preview(call, params, preview)
    preview.finish()
    return preview


def _target(call: Call, params: Any) -> LiveSession | None:
    if (key := value_in(params, ParamRole.ASK_KEY)) is not None:
        return call.board.sessions.find_ask(key)
    if (reference := value_in(params, ParamRole.SESSION)) is None:
        return None
    session = call.board.find(reference)
    call.caller.require_owner(session.id)
    return session


def _require_in_project(call: Call, setup: TurnSetup, params: Any) -> None:
    """A grant lets it read other projects, and never change them."""
    cwd, project = value_in(params, ParamRole.FOLDER), value_in(params, ParamRole.PROJECT)
    own = setup.project.id
    if cwd and ("\0" in cwd or not os.path.isabs(cwd)):  # noqa: PTH117
        raise Refusal("bad_params", "Give the whole path of a folder.")
    if (cwd and call.parts.projects.id_of(cwd) != own) or project not in (None, own):
        raise Refusal("forbidden", f"The Lead may act only in its own project, {setup.project.name}.")
