from typing import Annotated

from callboard.core.found import Hits
from callboard.history import picking
from callboard.verbs._conversations import Limit, Within, scope_of
from callboard.verbs._registry import Call, Group, Verb, about


class SearchParams(Within, kw_only=True):
    query: Annotated[str, about("What has been typed so far.", positional=True)] = ""
    limit: Annotated[Limit, about("The most of each kind.", metavar="N")] = 20


@Verb("search", "person", Group.CONVERSATIONS, repeatable=True, changes=False)
async def search(call: Call, params: SearchParams) -> Hits:
    """Search live sessions, conversations and the things that they made."""
    return await picking.search(call.parts.history, params.query, await scope_of(call, params), params.limit)
