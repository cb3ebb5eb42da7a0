import time
from datetime import datetime
from typing import Annotated

from msgspec import Meta

from callboard.core.order import moment
from callboard.core.params import ParamRole
from callboard.core.wire import Wire
from callboard.verbs._registry import Call, Group, Params, Verb, about, notification

# Far enough, and still a number in JSON.
FOR_GOOD = 1e11


class MuteParams(Params, kw_only=True):
    session: Annotated[
        str | None, about("Without one, all are muted.", positional=True), ParamRole.SESSION
    ] = None
    minutes: Annotated[Annotated[float, Meta(gt=0, le=1e7)] | None, about("Only for this long.")] = None
    off: Annotated[bool, about("Notify again.")] = False


@notification("mute/changed")
class MuteResult(Wire, kw_only=True):
    """Windows are told of the mute of all sessions when it is set or lifted, and not when it runs out."""

    muted: bool
    until: datetime | None


@Verb("mute", "person", Group.ASKS)
async def mute(call: Call, params: MuteParams) -> MuteResult:
    """Silence notifications. Asks still show on the board."""
    until = 0 if params.off else time.time() + params.minutes * 60 if params.minutes else FOR_GOOD
    if params.session is None:
        call.board.mute_all(until)
        for window in call.board.windows.by_client.values():
            window.notify("mute/changed", muted_until(until))
    else:
        call.session(params.session).mute(until)
    return muted_until(until)


def muted_until(until: float) -> MuteResult:
    return MuteResult(muted=until > 0, until=moment(until) if 0 < until < FOR_GOOD else None)
