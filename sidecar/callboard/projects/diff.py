"""What a session changed, as git sees it."""

from typing import Annotated, Literal

from msgspec import Meta

from callboard.core.wire import Wire

VersionName = Annotated[str, Meta(pattern="^1[02]0[0-7]{3}:[0-9a-f]{40,64}$")]


class FileDiff(Wire, kw_only=True):
    """One file's change."""

    path: Annotated[str, Meta(description="From the top of the repository, with odd bytes spelt out.")]
    status: Literal["added", "changed", "deleted", "renamed"]
    old_path: Annotated[str | None, Meta(description="Where a renamed file was.")] = None
    before: Annotated[str | None, Meta(description="A version for `diff/text`. Null if it is new.")]
    after: Annotated[str | None, Meta(description="A version for `diff/text`. Null if it is gone.")]
    added: int
    removed: int
    binary: Annotated[bool, Meta(description="Or too large: its lines are not compared.")]
