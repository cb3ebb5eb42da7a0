from typing import Annotated

from callboard.core.wire import Wire
from callboard.sources.hosts import artifacts
from callboard.verbs._registry import Call, Group, OnSession, Verb, about


class FetchParams(OnSession, kw_only=True):
    path: Annotated[str, about("As `work.made` or `work.attachments` of its row has it.", positional=True)]


class Fetched(Wire, kw_only=True):
    path: Annotated[str, about("On this machine.")]


@Verb("fetch", "person", Group.SETUP, repeatable=True)
async def fetch(call: Call, params: FetchParams) -> Fetched:
    """Copy here a file that a session on a host made or was given, and print where it is.

    For a session of this machine, it prints the file's own path.
    """
    return Fetched(path=str(artifacts.listed(call.board.row(call.session(params.session)), params.path)))
