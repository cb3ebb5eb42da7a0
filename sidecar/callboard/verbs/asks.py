from callboard.core.model import Ask
from callboard.core.wire import Wire
from callboard.sources import routing
from callboard.verbs._registry import Call, Group, Nothing, Verb


class AsksResult(Wire, kw_only=True):
    asks: list[Ask]


@Verb("asks", "anyone", Group.ASKS, repeatable=True, changes=False)
async def asks(call: Call, params: Nothing) -> AsksResult:
    """List the open asks, in the order to answer them."""
    await routing.ready(call.parts)
    return AsksResult(asks=call.board.feed.asks())
