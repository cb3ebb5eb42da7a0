from typing import Annotated

from callboard.core.text import one_line
from callboard.verbs._registry import Call, Done, Params, Verb, about


class OpenedParams(Params, kw_only=True):
    ticket: int
    error: Annotated[str | None, about("Why there is no tab.")] = None


@Verb("window/opened", "person", quiet=True)
async def window_opened(call: Call, params: OpenedParams) -> Done:
    """Say how a `window/open` went."""
    if window := call.board.windows.by_client.get(call.client):
        window.settle(params.ticket, params.error and one_line(params.error, 300))
    return Done()
