from callboard.core.wire import Wire
from callboard.verbs._registry import Call, Done, Environment, Group, Params, Verb, notification


class StdioParams(Params, kw_only=True):
    env: Environment = {}


@notification("$/exited")
class Exited(Wire, kw_only=True):
    """The last message of a `stdio` connection that its client ended."""

    code: int


@Verb("stdio", "anyone", Group.SCRIPTS, changes=False, for_models=False)
async def stdio(call: Call, params: StdioParams) -> Done:
    """Speak JSON-RPC on standard input and output, as a language server does.

    From then on, `shutdown` and `exit` mean what they do in LSP, and end only that client.
    """
    call.client.env = params.env
    return Done()
