import asyncio
import base64
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from callboard.core.wire import Wire
from callboard.media import images
from callboard.verbs._registry import Call, Params, Verb, about

# One at a time, since a large image takes a few hundred megabytes while it is read.
_darkroom = ThreadPoolExecutor(1, "thumbnails")


class ThumbnailParams(Params, kw_only=True):
    path: Annotated[
        str,
        Meta(pattern=r"^(/|[A-Za-z]:[/\\]|\\\\)"),
        about("A PNG, JPEG, GIF or WebP file on this machine."),
    ]


class Thumbnail(Wire, kw_only=True):
    url: Annotated[str, about("A `data:` URL, of at most 192 by 192 pixels.")]


@Verb("thumbnail", "person", repeatable=True, changes=False, for_views=True)
async def thumbnail(call: Call, params: ThumbnailParams) -> Thumbnail:
    """Give a small copy of an image."""
    cache, loop = call.board.home.state / "thumbnails", asyncio.get_running_loop()
    small = await loop.run_in_executor(_darkroom, images.thumbnail, Path(params.path), cache)
    return Thumbnail(url=f"data:image/webp;base64,{base64.b64encode(small).decode()}")
