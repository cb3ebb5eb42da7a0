from typing import Annotated, Any

import msgspec

from callboard.calls.params import SESSION_HELP, Params, about
from callboard.calls.verb import Call, Group, Verb
from callboard.core.model import State
from callboard.core.param_roles import ParamRole
from callboard.core.replay import Fixture, Step, replay
from callboard.core.session_state import STRONGEST_FIRST
from callboard.core.wire import Wire
from callboard.errors import Refusal
from callboard.harnesses import rules

_REPLAY = "Explain a fixture that `--save` wrote, instead of a session."


class ExplainParams(Params, kw_only=True):
    session: Annotated[str | None, about(SESSION_HELP, positional=True), ParamRole.SESSION] = None
    replay: Annotated[dict[str, Any] | None, about(_REPLAY, file=True, metavar="FILE")] = None


class ExplainResult(Wire, kw_only=True):
    state: State
    reason: Annotated[str, about("The row of the state table that won.")]
    source: Annotated[str | None, about("The strongest source that says anything.")]
    phases: Annotated[dict[str, str], about("What each source says.")]
    rules: Annotated[list[str], about("Today's rules that match the screen.")]
    steps: list[Step]
    fixture: Annotated[dict[str, Any], about("For a bug report. It holds the screen and recent prompts.")]


@Verb("explain", "anyone", Group.CALLBOARD, changes=False, for_models=False)
async def explain(call: Call, params: ExplainParams) -> ExplainResult:
    """Show the evidence for a session's state, and the rule that won."""
    fixture = _fixture(call, params)
    try:
        state, steps = replay(fixture)
    except (LookupError, ValueError, OverflowError) as error:
        raise Refusal("bad_fixture", f"That fixture's evidence doesn't fit its start: {error!r}.") from None
    spec = call.board.settings.catalogue.get(fixture.harness).spec
    look = rules.read(spec, rules.View(fixture.title, fixture.screen, fixture.screen.__getitem__))
    return ExplainResult(
        state=state.name,
        reason=state.reason,
        source=state.strongest,
        phases={each: state.phases[each] for each in STRONGEST_FIRST if each in state.phases},
        rules=look.rules,
        steps=steps,
        fixture=msgspec.to_builtins(fixture),
    )


def _fixture(call: Call, params: ExplainParams) -> Fixture:
    if params.session is not None and params.replay is None:
        session = call.session(params.session)
        session.look()
        screen = session.terminal.screen
        return session.trail.fixture(session.harness.id or None, screen.title, screen.lines())
    if params.session is not None or params.replay is None:
        raise Refusal("bad_params", "Give either a session or --replay.")
    try:
        return msgspec.convert(params.replay, Fixture)
    except msgspec.ValidationError as error:
        raise Refusal("bad_fixture", f"That is no fixture from `explain --save`: {error}.") from None
