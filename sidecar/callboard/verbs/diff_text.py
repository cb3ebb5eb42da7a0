from typing import Annotated

from msgspec import Meta

from callboard.core.diff import VersionName
from callboard.core.wire import Wire
from callboard.projects.snapshot import LARGEST_FILE
from callboard.verbs._registry import Call, OnSession, Verb, about


class VersionParams(OnSession, kw_only=True):
    version: Annotated[VersionName, about("A `before` or `after` from `diff`.")]


class VersionText(Wire, kw_only=True):
    text: Annotated[str, Meta(description="One line in its place, if it is binary or too large.")]


@Verb("diff/text", "anyone", repeatable=True, changes=False)
async def diff_text(call: Call, params: VersionParams) -> VersionText:
    """One side of one file in a session's diff."""
    site = call.parts.projects.changes.site_of(call.session(params.session))
    content = await site.read((await site.book()).versions.read, params.version)
    if b"\0" in content[:8000] or len(content) > LARGEST_FILE:
        return VersionText(text=f"Binary, or too large to compare (version {params.version[7:14]}).\n")
    return VersionText(text=content.decode(errors="backslashreplace"))
