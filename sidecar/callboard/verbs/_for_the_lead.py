"""A Lead's calls. One that changes something runs only as a person saw it and confirmed it."""

import asyncio
import json
import os
import shlex
from dataclasses import replace
from typing import Any

import msgspec
from msgspec import structs

from callboard.core.answers import fitted, words_by_question
from callboard.core.feed import LOCAL
from callboard.core.model import Session
from callboard.core.role import MODES, Role
from callboard.core.text import one_line, readable
from callboard.core.wire import Wire, given_fields
from callboard.errors import Refusal
from callboard.harnesses.catalogue import PLAIN
from callboard.lead.turn import Setting
from callboard.lead.waiting import Proposal, no_longer_as_shown
from callboard.sessions import roles
from callboard.sources.routing import find_row
from callboard.verbs import prs, tickets
from callboard.verbs._dispatch import dispatch
from callboard.verbs._registry import Call, Verb
from callboard.verbs._trackers import Assignment

# In characters.
LONGEST_SHOWN = 20_000
_UNASKED = "That agent acts without asking you."
_AS_A_PERSON = "That program is no harness, and asks nobody before it acts."


async def for_the_lead(verb: Verb, call: Call, params: Any) -> Wire:
    turn = call.parts.leads.turn(call.caller.lead or "")
    if hasattr(params, "env"):
        # For a read too: an environment decides which gh and git run, and nobody is shown it.
        params = structs.replace(params, env=dict(turn.setting.env))
    if hasattr(params, "usual_args"):
        params = structs.replace(params, usual_args=turn.setting.usual_args)
    if not verb.changes:
        if verb.command:
            about = getattr(params, "session", None) or ""
            turn.minutes.add("read", one_line(f"{_words(verb)} {about}", 80))
        return await dispatch(verb, call, params)
    if not verb.command:
        raise Refusal("forbidden", f"The Lead may not call `{verb.name}`.")
    with turn.excused():
        try:
            params = _pinned(call, turn.setting, params)
            shown = await _proposal(verb, call, turn.setting, params)
        except Refusal as refusal:
            turn.minutes.add("action", f"“{_words(verb)}”", state="failed", error=readable(refusal.plain))
            raise
        place = call.parts.projects.place_of(turn.setting.cwd)
        action = await call.parts.leads.waiting.until_confirmed(turn, place, shown)
        try:
            now = await _proposal(verb, call, turn.setting, params)
            if (now.detail, now.warnings) != (shown.detail, shown.warnings):
                raise no_longer_as_shown()
            # Still as the Lead, so that each verb's own checks on agents hold.
            result = await dispatch(verb, replace(call, confirmed_prompt=shown.prompt), params)
        except (Exception, asyncio.CancelledError) as error:
            # A timeout comes after the change was made.
            is_refusal = isinstance(error, Refusal) and error.code != "timeout"
            turn.minutes.settle(action, "failed" if is_refusal else "unknown", str(error) or None)
            raise
        turn.minutes.settle(action, "done")
        return result


def _pinned(call: Call, setting: Setting, params: Any) -> Any:
    """With nothing that could come to mean something else."""
    if isinstance(reference := getattr(params, "session", None), str):
        if reference == "self":
            raise Refusal("no_self", "The Lead has no session of its own. Name one.")
        params = structs.replace(params, session=find_row(call.board, reference).id)
    if isinstance(reference := getattr(params, "project", None), str):
        params = structs.replace(params, project=call.parts.projects.find(reference, setting.cwd).id)
    return params


async def _proposal(verb: Verb, call: Call, setting: Setting, params: Any) -> Proposal:
    """It refuses what no Confirm could allow, so that the person isn't asked in vain."""
    facts = {
        field.name.replace("_", " "): value
        for field, value in given_fields(params)
        if field.name not in ("env", "usual_args")
    }
    warnings: list[str] = []
    title, row = f"“{_words(verb)}”", _target(verb, call, params)
    _require_in_project(call, setting, params)
    if row:
        title += f" on {one_line(row.title, 60)}"
        session = call.board.sessions[row.id]
        if verb.name in ("send", "type", "comment") and not session.kind.is_agent:
            warnings.append(_AS_A_PERSON)
        elif row.skips_approvals and verb.name in ("send", "comment", "fork", "handoff"):
            warnings.append(_UNASKED)
    if name := getattr(params, "name", None):
        title += f" as {one_line(name, 60)}"
    if verb.name == "answer":
        facts |= _answered(call, params)
    work = await _assignment(call, params)
    if hasattr(params, "env"):
        cwd = work.folder if work else getattr(params, "cwd", None) or (row.cwd if row else setting.cwd)
        warnings += await _add_what_starts(call, setting, params, cwd, facts)
    if getattr(params, "worktree", None) is not None:
        facts["worktree"] = params.worktree or "(a new branch)"
    if work:
        facts["worktree"] = work.branch
    if "worktree" in facts and (setup := call.parts.projects.of_folder(setting.cwd).setup):
        facts["set-up"] = setup
    # Long texts come last, so that they push nothing out of sight.
    in_order = sorted(facts, key=lambda name: name.endswith(("note", "prompt", "text")))
    detail = "\n".join(_line(name, facts[name]) for name in in_order)
    if len(detail) > LONGEST_SHOWN:
        raise Refusal("too_large", f"A person can't check more than {LONGEST_SHOWN} characters. Say less.")
    if work:
        # The Lead can't say this in fewer words, so it is shown however long it is.
        return Proposal(title, f"{detail}\n{_line('prompt', work.prompt)}", warnings, work.prompt)
    return Proposal(title, detail, warnings)


def _target(verb: Verb, call: Call, params: Any) -> Session | None:
    if verb.name == "answer":
        session = call.board.find_ask(params.key)
        call.caller.require_may_answer(session, session.tracker.asks.open[params.key].need)
    elif isinstance(reference := getattr(params, "session", None), str):
        if find_row(call.board, reference).scope != LOCAL:
            raise Refusal("forbidden", "The Lead may act only on sessions that this Callboard runs.")
        session = call.board.find(reference)
        call.caller.require_owner(session)
        if verb.name == "type":
            call.caller.require_may_type(session)
    else:
        return None
    return call.board.row(session)


def _require_in_project(call: Call, setting: Setting, params: Any) -> None:
    """A grant lets it read other projects, and never change them."""
    cwd, own = getattr(params, "cwd", None), setting.project.id
    if cwd and ("\0" in cwd or not os.path.isabs(cwd)):  # noqa: PTH117
        raise Refusal("bad_params", "Give the whole path of a folder.")
    if (cwd and call.parts.projects.id_of(cwd) != own) or getattr(params, "project", None) not in (None, own):
        raise Refusal("forbidden", f"The Lead may act only in its own project, {setting.project.name}.")


def _answered(call: Call, params: Any) -> dict[str, object]:
    """Ids say nothing without their ask."""
    need = call.board.find_ask(params.key).tracker.asks.open[params.key].need
    given = fitted(need, params.choice, params.text, params.answers)
    questions = [question.text for question in need.questions] or [need.text]
    replies = zip(questions, words_by_question(need, given), strict=True)
    return {"which says": "\n".join(f"{question} → {', '.join(words)}" for question, words in replies)}


async def _add_what_starts(
    call: Call, setting: Setting, params: Any, cwd: str, facts: dict[str, object]
) -> list[str]:
    """Add the rights that a persona would give. Returns warnings."""
    harness, mode = getattr(params, "harness", None), getattr(params, "permission_mode", None)
    role = Role(model=getattr(params, "model", None))
    if name := getattr(params, "persona", None):
        persona = await call.parts.personas.find(name, cwd, setting.env, any_file=False)
        harness, mode = harness or persona.harness, mode or persona.permission_mode
        role = Role(
            model=role.model or (persona.model if persona.harness == harness else None), tools=persona.tools
        )
        given = {
            "harness": persona.harness,
            "model": persona.model,
            "permission mode": persona.permission_mode,
            "tools": persona.tools,
            "denied tools": persona.disallowed_tools,
            "mcp": persona.mcp,
            "prompt": persona.prompt,
        }
        facts |= {f"persona's {part}": value for part, value in given.items() if value}
    args = getattr(params, "args", [])
    kind = call.board.settings.catalogue.get(harness) if harness else PLAIN
    if not args and (usual := setting.usual_args.get(kind.id)):
        role, args = roles.with_usual(kind, structs.replace(role, mode=mode), usual)
        mode = role.mode
        facts |= {"your usual args": args} if args else {}
    if not kind.is_agent:
        return [_AS_A_PERSON] if harness or args else []
    return [_UNASKED] if mode == MODES[-1] or kind.skips_approvals(args) else []


async def _assignment(call: Call, params: Any) -> Assignment | None:
    if isinstance(params, tickets.TicketStartParams):
        return await tickets.assignment(call, params)
    return await prs.assignment(call, params) if isinstance(params, prs.FixParams) else None


def _line(name: str, value: object) -> str:
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        value = shlex.join(value)
    text = value if isinstance(value, str) else json.dumps(msgspec.to_builtins(value), ensure_ascii=False)
    # Indented, so that no text can pass for another parameter.
    return f"{name}: " + "\n    ".join(readable(text).splitlines())


def _words(verb: Verb) -> str:
    return verb.name.replace("/", " ")
