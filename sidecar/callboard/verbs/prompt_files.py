import asyncio
from typing import Annotated

from msgspec import Meta

from callboard.core.wire import Wire
from callboard.media import files
from callboard.verbs._registry import Call, OnSession, Verb, about


class PromptFilesParams(OnSession, kw_only=True):
    query: Annotated[str, Meta(max_length=200), about("Letters of the path, in their order.")] = ""
    limit: Annotated[int, Meta(ge=1, le=1000)] = 8


class PromptFiles(Wire, kw_only=True):
    paths: Annotated[list[str], about("From the session's folder, the best fit first.")]


@Verb("prompt/files", "person", repeatable=True, changes=False, for_views=True)
async def prompt_files(call: Call, params: PromptFilesParams) -> PromptFiles:
    """Find files in a session's folder for an `@` in a prompt. What git ignores is left out."""
    folder = call.session(params.session).record.cwd
    return PromptFiles(paths=await asyncio.to_thread(files.find, folder, params.query, params.limit))
