"""Reading a session's terminal, and typing into it."""

from typing import Annotated

from callboard.calls.params import OnSession, about
from callboard.calls.verb import Call, Group, Verb
from callboard.core.wire import Wire
from callboard.errors import Refusal
from callboard.lead.preview import IS_NO_HARNESS, Preview


class TextParams(OnSession, kw_only=True):
    all: Annotated[bool, about("Put the scrollback first.")] = False


class Cursor(Wire, kw_only=True):
    """On the screen, counted from 0."""

    row: int
    col: int


class TextResult(Wire, kw_only=True):
    text: str
    cursor: Cursor


@Verb("text", "anyone", Group.DRIVING, changes=False, prints="{text}")
async def text(call: Call, params: TextParams) -> TextResult:
    """Print what a session's terminal shows."""
    terminal = call.session(params.session).terminal
    terminal.catch_up()
    row, col = terminal.screen.cursor
    return TextResult(text=terminal.screen.text(history=params.all), cursor=Cursor(row=row, col=col))


class TypeParams(OnSession, kw_only=True):
    text: Annotated[str, about("The keys.", positional=True, stdin=True)]


class TypeResult(Wire, kw_only=True):
    bytes: int


async def _preview(call: Call, params: TypeParams, preview: Preview) -> None:
    call.caller.require_may_type(session := call.session(params.session))
    if not session.harness.is_agent:
        preview.warnings.append(IS_NO_HARNESS)


@Verb("type", "owner", Group.DRIVING, preview=_preview, suggests="running", needs_models_session=True)
async def type_keys(call: Call, params: TypeParams) -> TypeResult:
    """Press keys in a session's terminal, exactly as given. For a prompt, `send` is safer."""
    session = call.session(params.session)
    keys = params.text.encode()
    async with session.keyboard:
        session.require_running()
        call.caller.require_may_type(session)
        if not session.terminal.type(keys):
            raise Refusal("not_reading", f"“{session.title}” has left too much input unread.")
    return TypeResult(bytes=len(keys))
