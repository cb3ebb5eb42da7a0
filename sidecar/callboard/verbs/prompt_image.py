import asyncio
import base64
from typing import Annotated

from callboard.core.wire import Wire
from callboard.errors import Refusal
from callboard.media import images
from callboard.verbs._registry import Call, OnSession, about, verb


class PromptImageParams(OnSession, kw_only=True):
    data: Annotated[str, about("A PNG, JPEG, GIF or WebP image of up to 10 MiB, in base64.")]


class PromptImage(Wire, kw_only=True):
    path: Annotated[str, about("For a line of its own in a prompt.")]


@verb("prompt/image", "person", command=False, repeatable=True, quiet=True)
async def prompt_image(call: Call, params: PromptImageParams) -> PromptImage:
    """Keep a pasted image for 30 days, in a file on the session's machine."""
    folder = call.session(params.session).harness.folder_for_images() or call.board.home.state
    try:
        data = base64.b64decode(params.data, validate=True)
    except ValueError:
        raise Refusal("bad_params", "`data` is not base64.") from None
    path = await asyncio.to_thread(images.keep_pasted, data, folder / "pasted")
    return PromptImage(path=str(path))
