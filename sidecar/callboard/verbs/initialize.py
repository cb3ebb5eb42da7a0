from typing import Annotated

from callboard import __version__
from callboard.core.text import one_line
from callboard.core.wire import Wire
from callboard.sessions.rights import Caller
from callboard.verbs._registry import VERBS, Call, Verb, about


class Party(Wire, kw_only=True):
    name: str
    version: str | None = None


# Not `Params`: an LSP client sends much more, and none of it is an error.
class InitializeParams(Wire, kw_only=True):
    client_info: Party | None = None
    token: Annotated[str | None, about("`CALLBOARD_TOKEN`, from a client that runs inside a session.")] = None


class Capabilities(Wire, kw_only=True):
    verbs: list[str]


class InitializeResult(Wire, kw_only=True):
    server_info: Party
    capabilities: Capabilities


@Verb("initialize", "anyone", changes=False, needs_identity=False)
async def initialize(call: Call, params: InitializeParams) -> InitializeResult:
    """Exchange versions, and say which session the client acts for."""
    # Even a bad one stays, so that calls sent behind this one don't run with a person's rights.
    call.client.token = call.client.token or params.token
    if params.client_info:
        call.client.name = one_line(params.client_info.name, 40)
    if call.client.token is not None:
        Caller.identify(call.board, call.client.token, call.client.provenance).require_identity()
    return InitializeResult(
        server_info=Party(name="callboard", version=__version__),
        capabilities=Capabilities(verbs=sorted(VERBS)),
    )
