from callboard.core.text import readable
from callboard.core.wire import Wire
from callboard.sources.source import RemoteCall
from callboard.verbs._registry import AskKey, Call, Group, Params, Verb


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


@Verb("detail", "anyone", Group.ASKS, repeatable=True, changes=False, for_views=True, remotely=_remotely)
async def detail(call: Call, params: DetailParams) -> DetailResult:
    """Print an ask's whole command, diff or plan."""
    ask = call.board.find_ask(params.key).tracker.asks.open[params.key]
    return DetailResult(detail=readable(ask.need.detail))
