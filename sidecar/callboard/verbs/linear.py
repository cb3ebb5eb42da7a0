from typing import Annotated

from callboard.calls.params import Done, Nothing, Params, about
from callboard.calls.verb import Call, Group, Verb
from callboard.core.wire import Wire
from callboard.trackers.linear import API


class LinearLoginParams(Params, kw_only=True):
    # Not `key`, which the timeline records.
    api_key: Annotated[str, about("A personal API key. Reading is all that it needs.", hidden=True)]
    url: Annotated[str, about("The GraphQL endpoint, if a proxy stands in for Linear's.")] = API


class LinearUser(Wire, kw_only=True):
    user: str
    workspace: str


@Verb("linear/login", "person", Group.TRACKERS, prints="Signed in to {workspace} as {user}.")
async def linear_login(call: Call, params: LinearLoginParams) -> LinearUser:
    """Check a Linear API key and keep it. The command asks for it, or reads it from standard input."""
    user, workspace = await call.parts.trackers.linear.log_in(params.api_key, params.url)
    call.parts.trackers.forget_linear()
    return LinearUser(user=user, workspace=workspace)


@Verb(
    "linear/logout",
    "person",
    Group.TRACKERS,
    repeatable=True,
    prints="The key is forgotten. It works until you revoke it in Linear.",
)
async def linear_logout(call: Call, params: Nothing) -> Done:
    """Forget the Linear API key, and the tickets that were read with it."""
    call.parts.trackers.linear.log_out()
    call.parts.trackers.forget_linear()
    return Done()
