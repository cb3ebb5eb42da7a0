from typing import Annotated

from callboard.calls.conversations import unknown
from callboard.calls.params import SESSION_HELP, Params, about
from callboard.calls.verb import Call, Group, Verb
from callboard.calls.windows import Scheme, callers_window, target_row
from callboard.core.asks import stale_ask
from callboard.core.model import Session
from callboard.core.param_roles import ParamRole
from callboard.core.wire import Wire
from callboard.core.work import Conversation
from callboard.errors import Refusal
from callboard.sessions import links
from callboard.sessions.windows import latest


class LinkParams(Params, kw_only=True):
    session: Annotated[
        str | None, about(f"Show this session. {SESSION_HELP}", positional=True), ParamRole.SESSION
    ] = None
    ask: Annotated[str | None, about("Show this ask.", metavar="KEY")] = None
    resume: Annotated[str | None, about("Offer to resume this session or conversation.", metavar="ID")] = None
    new: Annotated[bool, about("Offer to start a session.")] = False
    harness: Annotated[
        str | None, about("With --new. Without it, the reader's default."), ParamRole.HARNESS
    ] = None
    prompt: Annotated[str | None, about("With --new, its first prompt.", metavar="TEXT")] = None
    cwd: Annotated[
        str | None,
        about("With --new. A relative one is in the reader's workspace.", metavar="FOLDER"),
        ParamRole.FOLDER,
    ] = None
    name: Annotated[str | None, about("With --new, its name."), ParamRole.RECORDED] = None
    scheme: Annotated[Scheme | None, about("Such as `vscode`. Without it, your editor's.")] = None


class LinkResult(Wire, kw_only=True):
    link: str


@Verb("link", "anyone", Group.WINDOW, changes=False, runs="here", prints="{link}")
async def link(call: Call, params: LinkParams) -> LinkResult:
    """Make a link that shows a session or an ask in the editor, or that offers to resume or start one."""
    new = links.NewSession(harness=params.harness, prompt=params.prompt, cwd=params.cwd, name=params.name)
    if sum(map(bool, (params.session, params.ask, params.resume, params.new))) != 1:
        raise Refusal("bad_params", "Give one of SESSION, --ask, --resume and --new.")
    if new != links.NewSession() and not params.new:
        raise Refusal("bad_params", "--harness, --prompt, --cwd and --name go with --new.")
    scheme = params.scheme or scheme_for(call)
    if params.session:
        return LinkResult(link=links.to_target(scheme, "session", target_row(call, params.session).id))
    if params.ask:
        target_row(call, asker(call, params.ask))
        return LinkResult(link=links.to_target(scheme, "ask", params.ask))
    if params.resume:
        return LinkResult(link=links.to_target(scheme, "resume", (await resumable(call, params.resume)).id))
    return LinkResult(link=links.to_new(scheme, new))


def scheme_for(call: Call) -> str:
    """That of the caller's window, or else of the editor that was last seen."""
    window = callers_window(call) or latest(call.board.windows.with_tabs())
    if window and window.scheme:
        return window.scheme
    remembered: bytes = call.board.store.preference("link_scheme") or b"vscode"
    return remembered.decode()


def asker(call: Call, key: str) -> str:
    """The id of the session that has this ask open."""
    if row := call.board.feed.asker(key):
        return row.id
    raise stale_ask(key)


async def resumable(call: Call, reference: str) -> Session | Conversation:
    try:
        return target_row(call, reference)
    except Refusal as refusal:
        if refusal.code != "unknown_session":
            raise
    conversation = await call.parts.history.conversation(reference)
    if conversation is None:
        raise unknown(reference)
    call.reach.require_folder(conversation.cwd)
    return conversation
