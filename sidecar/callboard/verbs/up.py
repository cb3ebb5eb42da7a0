from callboard.verbs._registry import Call, Group, Nothing, Verb
from callboard.verbs.status import StatusResult, status


@Verb("up", "anyone", Group.CALLBOARD, repeatable=True, changes=False, for_models=False)
async def up(call: Call, params: Nothing) -> StatusResult:
    """Start or upgrade the sidecar if need be, and say where it listens. Editors begin with this."""
    return await status(call, params)
