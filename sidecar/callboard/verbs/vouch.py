from typing import Annotated

from callboard.core.params import ParamRole
from callboard.verbs._registry import Call, Done, Params, Verb, about


class VouchParams(Params, kw_only=True):
    to: Annotated[str, about("What the client is about to do, for the timeline."), ParamRole.RECORDED]


@Verb("vouch", "person", changes=False)
async def vouch(call: Call, params: VouchParams) -> Done:
    """Succeed only for a person. A client asks before it does by itself what an agent may not."""
    return Done()
