from typing import Annotated

from callboard.core.wire import Wire
from callboard.verbs._registry import Call, Group, OnSession, Verb, about


class TextParams(OnSession, kw_only=True):
    all: Annotated[bool, about("Put the scrollback first.")] = False


class Cursor(Wire, kw_only=True):
    """On the screen, counted from 0."""

    row: int
    col: int


class TextResult(Wire, kw_only=True):
    text: str
    cursor: Cursor


@Verb("text", "anyone", Group.DRIVING, repeatable=True, changes=False)
async def text(call: Call, params: TextParams) -> TextResult:
    """Print what a session's terminal shows."""
    terminal = call.session(params.session).terminal
    terminal.catch_up()
    row, col = terminal.screen.cursor
    return TextResult(text=terminal.screen.text(history=params.all), cursor=Cursor(row=row, col=col))
