import functools
from typing import Annotated, cast

from msgspec import UNSET, UnsetType, structs

from callboard.calls import starting
from callboard.calls.params import Cols, Environment, OneSession, Params, Rows, about
from callboard.calls.projects import StartBase, StartProject, StartWorktree
from callboard.calls.starting import AccountName, Name, PersonaName, Prompt, Theme
from callboard.calls.verb import Call, Group, Verb
from callboard.calls.windows import SplitOption, choose_window, land
from callboard.core.checks import require_no_nul, require_session_name
from callboard.core.param_roles import ParamRole
from callboard.core.record import HEIGHT, WIDTH, Record
from callboard.core.role import MODES, Amount, Limit, Mode, Role
from callboard.errors import Refusal
from callboard.harnesses.catalogue import PLAIN
from callboard.lead.preview import Preview
from callboard.personas.file import Persona
from callboard.projects import placing
from callboard.projects.branches import PullHead
from callboard.sessions import launch, roles
from callboard.sessions.tasks import to_its_end
from callboard.sources.hosts import AUTO
from callboard.sources.source import Operation

# The most that a persona from a repository gives by itself.
MOST_FROM_A_PROJECT: Mode = "acceptEdits"
# A machine that refuses in one of these ways has changed nothing, and another may do.
UNFIT = {
    *("no_folder", "not_installed", "too_many_sessions", "old_callboard", "host_lost"),
    *("unknown_account", "unknown_harness", "unknown_persona", "unknown_project"),
}


class StartParams(Params, kw_only=True):
    harness: Annotated[
        str | None, about("One that `harnesses` lists.", positional=True), ParamRole.HARNESS
    ] = None
    args: Annotated[list[str], about("The harness's own arguments, or any command.", rest=True)] = []
    name: Name = None
    cwd: Annotated[
        str,
        about("The folder to run in.", fill="folder", unless="project", metavar="FOLDER"),
        ParamRole.FOLDER,
    ] = ""
    project: StartProject = None
    worktree: StartWorktree = None
    base: StartBase = None
    host: Annotated[str | None, about("A host from `hosts ls`, or `auto`."), ParamRole.HOST] = None
    prompt: Prompt = None
    account: AccountName = None
    persona: PersonaName = None
    model: Annotated[str | None, about("The model, as the harness names it."), ParamRole.RECORDED] = None
    permission_mode: Annotated[Mode | None, about("What it may do without asking.")] = None
    mcp: Annotated[bool, about("Give it Callboard's verbs as tools.")] = False
    max_minutes: Annotated[Amount | None, about("Interrupt it after this much work.", metavar="N")] = None
    max_cost: Annotated[Amount | None, about("Interrupt it at this cost.", metavar="DOLLARS")] = None
    split: SplitOption = None
    no_tab: Annotated[
        bool, about("From inside a session, don't open its tab in that one's window."), ParamRole.WINDOW
    ] = False
    cols: Annotated[Cols, about("The terminal's width."), ParamRole.TERMINAL] = WIDTH
    rows: Annotated[Rows, about("The terminal's height."), ParamRole.TERMINAL] = HEIGHT
    clean_env: Annotated[
        bool, about("Pass only HOME, PATH, the user, the shell and the locale."), ParamRole.TERMINAL
    ] = False
    keep_env: Annotated[
        list[str], about("With --clean-env, pass this variable too.", metavar="NAME"), ParamRole.TERMINAL
    ] = []
    usual_args: starting.UsualArgs = {}
    env: Environment
    theme: Theme = None


class Started(OneSession, kw_only=True):
    host_reason: Annotated[str | UnsetType, about("Why `--host auto` chose as it did.")] = UNSET


def _reaches_input_box(call: Call, params: StartParams) -> bool:
    return bool(params.harness or params.persona)


async def preview_start(call: Call, params: StartParams, preview: Preview) -> None:
    setting, harness = preview.setting, params.harness
    role = Role(model=params.model, mode=params.permission_mode)
    if params.persona:
        cwd = params.cwd or setting.cwd
        persona = await call.parts.personas.find(params.persona, cwd, setting.env, any_file=False)
        preview.add_persona(persona)
        harness = harness or persona.harness
        role = Role(
            model=role.model or (persona.model if persona.harness == harness else None),
            mode=role.mode or persona.permission_mode,
            tools=persona.tools,
        )
    preview.add_launch(call.board.settings.catalogue.get(harness) if harness else PLAIN, role, params.args)
    if params.worktree is not None:
        preview.facts["worktree"] = params.worktree or "(a new branch)"
        if setup := call.parts.projects.of_folder(setting.cwd).setup:
            preview.facts["set-up"] = setup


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
    """Start a harness, or any program, in a terminal of its own."""
    if params.host == AUTO:
        call.caller.require_person("start --host auto")
        return await _on_the_best_host(call, params)
    return await _on_its_host(call, params)


async def _on_its_host(call: Call, params: StartParams) -> Started:
    if (remote := await call.remote(params)) is None:
        return await start_session(call, params)
    # Its tab is in a window here.
    window = choose_window(call, None, params.cwd) if params.split else None
    has_role = bool(params.persona or params.permission_mode or params.model)
    started = cast(Started, await starting.with_usual_as_args(remote, has_role=has_role).send())
    if not params.no_tab:
        land(call, started.session, window, params.split)
    return started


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


async def start_session(call: Call, params: StartParams, pull: PullHead | None = None) -> Started:
    _check(params)
    project, params.cwd = placing.resolve(call.parts.projects, params.project, params.cwd, params.env)
    starting.take_surroundings(call, params.env, params.theme)
    size = (params.cols, params.rows)
    record = starting.new_record(call, params.harness, params.cwd, size, name=params.name)
    record.lifetime.args = params.args
    record.launch.clean_env, record.launch.keep_env = params.clean_env, params.keep_env
    persona = await _take_persona(call, params, record)
    harness = (
        launch.harness_named(call.board, record.launch.harness)
        if record.launch.harness is not None
        else PLAIN
    )
    role = Role(
        model=params.model or (persona.model if persona.harness == harness.id else None),
        mode=params.permission_mode or persona.permission_mode,
        prompt_file=roles.save_prompt(call.board.home, persona.prompt),
        tools=persona.tools,
        denied_tools=persona.disallowed_tools,
        mcp=params.mcp or persona.mcp,
    )
    limit = Limit(
        minutes=params.max_minutes or persona.limit.minutes,
        cost_usd=params.max_cost or persona.limit.cost_usd,
    )
    if not record.lifetime.args:
        role, record.lifetime.args = roles.with_usual(
            harness, role, starting.usual_for(harness, params.usual_args)
        )
    starting.cast(call, record, harness, role, limit)
    env = starting.with_account(call, record, harness, params.account, params.env)
    window = choose_window(call, None, record.cwd) if params.split else None
    request = placing.PlacementRequest(
        project, params.worktree, params.base, params.name or params.prompt or "", pull
    )
    begin = functools.partial(launch.start, call.board, record, env, prompt=params.prompt)
    session = await to_its_end(placing.start_placed(call.parts.projects, record, env, request, begin))
    row = call.board.row(session)
    if not params.no_tab:
        land(call, row, window, params.split)
    return Started(session=row)


def _check(params: StartParams) -> None:
    if params.harness is None and params.persona is None and not params.args:
        raise Refusal("bad_params", "Name a harness or a persona, or give a command after `--`.")
    if params.keep_env and not params.clean_env:
        raise Refusal("bad_params", "--keep-env goes with --clean-env.")
    if params.split and params.no_tab:
        raise Refusal("bad_params", "--split opens a tab, so it can't go with --no-tab.")
    require_session_name(params.name)
    require_no_nul(params.cwd, *params.args, params.model or "", params.persona or "")


async def _take_persona(call: Call, params: StartParams, record: Record) -> Persona:
    """Without one, a blank one."""
    if params.persona is None:
        return Persona(name="", path="", source="built-in")
    call.reach.require_folder(params.cwd)
    persona = await call.parts.personas.find(
        params.persona, params.cwd, params.env, any_file=call.caller.is_person
    )
    mode = persona.permission_mode
    is_high = mode and MODES.index(mode) > MODES.index(MOST_FROM_A_PROJECT)
    if is_high and persona.source == "project" and params.permission_mode is None:
        cure = f"If you trust it, add `--permission-mode {mode}`."
        raise Refusal("forbidden", f"{persona.path} came with the project, and asks for {mode}.", hint=cure)
    record.launch.persona, record.launch.harness = persona.name, params.harness or persona.harness
    if persona.model and not params.model and record.launch.harness != persona.harness:
        record.warnings["persona"] = f"Its persona's model, {persona.model}, is for {persona.harness} alone."
    return persona
