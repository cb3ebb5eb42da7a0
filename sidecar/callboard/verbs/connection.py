"""What a client says of itself."""

from typing import Annotated

from callboard import __version__
from callboard.calls.params import Done, Environment, Params, about
from callboard.calls.verb import VERBS, Call, Group, Verb, notification
from callboard.core.param_roles import ParamRole
from callboard.core.text import one_line
from callboard.core.wire import Wire
from callboard.sessions.rights import Caller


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


@Verb("initialize", "anyone", changes=False, repeatable=False, needs_identity=False)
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


class StdioParams(Params, kw_only=True):
    env: Environment = {}


@notification("$/exited")
class Exited(Wire, kw_only=True):
    """The last message of a `stdio` connection that its client ended."""

    code: int


@Verb("stdio", "anyone", Group.SCRIPTS, changes=False, repeatable=False, for_models=False, begins_lsp=True)
async def stdio(call: Call, params: StdioParams) -> Done:
    """Speak JSON-RPC on standard input and output, as a language server does.

    From then on, `shutdown` and `exit` mean what they do in LSP, and end only that client.
    """
    call.client.env = params.env
    return Done()


class VouchParams(Params, kw_only=True):
    to: Annotated[str, about("What the client is about to do, for the timeline."), ParamRole.RECORDED]


@Verb("vouch", "person", changes=False, repeatable=False)
async def vouch(call: Call, params: VouchParams) -> Done:
    """Succeed only for a person. A client asks before it does by itself what an agent may not."""
    return Done()
