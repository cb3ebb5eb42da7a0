"""What sessions work towards."""

from typing import Annotated, Literal

from msgspec import Meta

from callboard.core.wire import Wire


class TicketSource(Wire, kw_only=True):
    """Where a project's tickets are."""

    kind: Literal["github", "linear"]
    scope: Annotated[
        str, Meta(description="`OWNER/REPO`, or a Linear team's key. Empty for the remotes', or every team.")
    ] = ""


class Project(Wire, kw_only=True):
    """One or more repositories. Each repository is a project until it is put in another."""

    id: Annotated[str, Meta(description="It stays the same through a change of name.")]
    name: str
    goal: str = ""
    repositories: Annotated[list[str], Meta(description="Folders; their worktrees belong with them.")]
    tracker: TicketSource | None = None
    setup: Annotated[str, Meta(description="A shell command that prepares a new worktree.")] = ""
    copy: Annotated[list[str], Meta(description="Globs of ignored files that a new worktree gets.")] = []
    worktrees: Annotated[str | None, Meta(description="Where they go, if not in the usual folder.")] = None
    saved: Annotated[bool, Meta(description="Someone has set it up, so it is listed with no session.")] = (
        False
    )
