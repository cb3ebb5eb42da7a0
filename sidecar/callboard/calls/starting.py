"""What the verbs that start a session share."""

import itertools
from collections.abc import Container
from dataclasses import replace
from typing import Annotated

from msgspec import structs

from callboard.calls.params import Colours, Cols, Environment, Params, Rows, about, theme_of
from callboard.calls.verb import Call
from callboard.core.checks import require_no_nul
from callboard.core.param_roles import ParamRole
from callboard.core.record import Record
from callboard.core.role import Limit, Mode, Role
from callboard.errors import Refusal
from callboard.harnesses.catalogue import Harness
from callboard.projects.checkout import real
from callboard.sessions import launch, limits, roles
from callboard.sessions.accounts import USUAL
from callboard.sessions.bounds import Bounds
from callboard.sources.source import RemoteCall

Name = Annotated[str | None, about("A name, unique among running sessions."), ParamRole.SESSION_NAME]
Prompt = Annotated[str | None, about("Sent as soon as it can take one.", metavar="TEXT"), ParamRole.PROMPT]
AccountName = Annotated[str | None, about("One that `accounts` lists.", metavar="NAME"), ParamRole.RECORDED]
PersonaName = Annotated[
    str | None, about("One that `personas` lists, or a persona's file.", metavar="NAME"), ParamRole.PERSONA
]
Model = Annotated[str | None, about("The model, as the harness names it."), ParamRole.RECORDED]
PermissionMode = Annotated[Mode | None, about("What it may do without asking.")]
UsualArgs = Annotated[
    dict[str, list[str]],
    about("By harness, the arguments of a new session that has none. A role goes over them.", hidden=True),
    ParamRole.USUAL_ARGS,
]
Theme = Annotated[
    Colours | None, about("The colours that it will be shown in.", hidden=True), ParamRole.TERMINAL
]


class Launching(Params, kw_only=True):
    """For a session that comes of another, and has its size unless one is given."""

    cols: Annotated[Cols | None, about("The terminal's width."), ParamRole.TERMINAL] = None
    rows: Annotated[Rows | None, about("The terminal's height."), ParamRole.TERMINAL] = None
    usual_args: UsualArgs = {}
    env: Environment
    theme: Theme = None


def use_theme(call: Call, theme: Colours | None) -> None:
    if theme:
        call.board.set_theme(theme_of(theme))


def new_record(
    call: Call, harness: str | None, cwd: str, size: launch.Size = (None, None), *, name: str | None = None
) -> Record:
    record = launch.new_record(call.board.sessions.new_id(), cwd, size, name=name)
    record.launch.harness = harness
    record.launch.parent_id = call.caller.session.id if call.caller.session else None
    # A person has confirmed what the Lead starts.
    record.launch.by_person = call.caller.is_person or call.caller.lead is not None
    return record


def unused_title(taken: Container[str | None], title: str, note: str = "") -> str:
    """The first that is free of "Title (note)", "Title (note 2)" and so on."""
    notes = itertools.chain([note], (f"{note} {number}".lstrip() for number in itertools.count(2)))
    titles = (f"{title} ({each})" if each else title for each in notes)
    return next(each for each in titles if each not in taken)


def usual_for(harness: Harness, usual_args: dict[str, list[str]]) -> list[str]:
    require_no_nul(*(args := usual_args.get(harness.id, [])))
    return args


def assign_role(call: Call, record: Record, harness: Harness, role: Role, limit: Limit) -> None:
    """Give a new session its role and limits, within those of an agent that starts it."""
    if not call.caller.is_person and (parent := call.caller.session):
        # A harness reads, and may edit, its own folder unasked.
        is_other_project = harness.is_agent and not _is_in_own_project(call, parent.record, record.cwd)
        if is_other_project:
            call.reach.require_folder(record.cwd)
        bounds = Bounds(parent, harness, is_other_project=is_other_project)
        record.lifetime.args = bounds.args(record.lifetime.args)
        role, limit = bounds.role(role), bounds.limit(limit)
    roles.require_possible(harness, role, limit)
    record.launch.role, record.budget = role, limits.budget_for(limit)


def _is_in_own_project(call: Call, agent: Record, folder: str) -> bool:
    """A folder below the agent's own counts too, because outside a repository each folder is a project."""
    if real(folder).is_relative_to(real(agent.cwd)):
        return True
    project = call.parts.projects.id_of(folder)
    return project == agent.place.project and call.reach.has_project(project)


def with_account(
    call: Call, record: Record, harness: Harness, name: str | None, env: dict[str, str]
) -> dict[str, str]:
    """The environment in which the harness uses that account. An agent's child uses the agent's."""
    if not call.caller.is_person and (parent := call.caller.session):
        is_same = parent.harness.id == harness.id and not parent.record.foreground.guest
        if name is not None and not (is_same and name == (parent.record.labels.account_name or USUAL)):
            raise Refusal("forbidden", "An agent may not choose another account. Leave --account out.")
        if is_same:
            record.launch.account = parent.record.launch.account
        return launch.in_account_of(record, harness, env) if is_same else env
    if name is None:
        return env
    accounts = call.board.accounts
    variables = {} if name == USUAL else accounts.variables(accounts.named(harness, name), env)
    return launch.use_account(record, harness, variables, env)


def with_its_own_args(remote: RemoteCall) -> RemoteCall:
    """A session keeps its own arguments, so an older host need not refuse the usual ones."""
    return replace(remote, params=structs.replace(remote.params, usual_args={})) if remote.session else remote


def with_usual_as_args(remote: RemoteCall, *, has_role: bool) -> RemoteCall:
    """With no role to go over them they are plain arguments, which agents-cli and an older host take too."""
    params = remote.params
    if has_role:
        return remote
    args = params.args or params.usual_args.get(params.harness, [])
    return replace(remote, params=structs.replace(params, args=args, usual_args={}))
