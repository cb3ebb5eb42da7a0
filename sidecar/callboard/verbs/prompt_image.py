import asyncio
import base64
from typing import Annotated

from callboard.core.wire import Wire
from callboard.errors import Refusal
from callboard.media import images
from callboard.verbs._registry import Call, OnSession, Verb, about


class PromptImageParams(OnSession, kw_only=True):
    data: Annotated[str, about("A PNG, JPEG, GIF or WebP image of up to 10 MiB, in base64.")]


class PromptImage(Wire, kw_only=True):
    path: Annotated[str, about("For a line of its own in a prompt.")]


@Verb("prompt/image", "person", repeatable=True, quiet=True, for_views=True)
async def prompt_image(call: Call, params: PromptImageParams) -> PromptImage:
    """Keep a pasted image for 30 days, in a file on the session's machine."""
    call.session(params.session)
    try:
        data = base64.b64decode(params.data, validate=True)
    except ValueError:
        raise Refusal("bad_params", "`data` is not base64.") from None
    path = await asyncio.to_thread(images.keep_pasted, data, call.board.home.state / "pasted")
    return PromptImage(path=str(path))
