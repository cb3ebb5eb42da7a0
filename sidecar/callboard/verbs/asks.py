"""Reading the open asks."""

from callboard.calls.params import AskKey, Nothing, Params
from callboard.calls.verb import Call, Group, Verb
from callboard.core.model import Ask
from callboard.core.text import readable
from callboard.core.wire import Wire
from callboard.sources import routing
from callboard.sources.source import Operation, RemoteCall


class AsksResult(Wire, kw_only=True):
    asks: list[Ask]


@Verb("asks", "anyone", Group.ASKS, changes=False)
async def asks(call: Call, params: Nothing) -> AsksResult:
    """List the open asks, in the order to answer them."""
    await routing.ready(call.parts)
    return AsksResult(asks=call.board.feed.asks())


class DetailParams(Params, kw_only=True):
    key: AskKey


class DetailResult(Wire, kw_only=True):
    detail: str


async def _remotely(call: Call, remote: RemoteCall) -> Wire:
    """The feed has all of a short one."""
    return (
        DetailResult(detail=remote.ask.detail)
        if remote.ask and not remote.ask.clipped
        else await remote.send()
    )


@Verb(
    "detail",
    "anyone",
    Group.ASKS,
    changes=False,
    for_views=True,
    remotely=_remotely,
    operation=Operation.READ_DETAIL,
    prints="{detail}",
)
async def detail(call: Call, params: DetailParams) -> DetailResult:
    """Print an ask's whole command, diff or plan."""
    ask = call.board.sessions.find_ask(params.key).state.asks.open[params.key]
    return DetailResult(detail=readable(ask.content.detail))
