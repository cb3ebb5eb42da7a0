"""What a session has changed."""

from typing import Annotated

from msgspec import UNSET, Meta, UnsetType

from callboard.calls.params import OneSession, OnSession, about
from callboard.calls.verb import Call, Group, Verb
from callboard.core.wire import Wire
from callboard.errors import Refusal
from callboard.projects import attribution
from callboard.projects.snapshot import LARGEST_FILE
from callboard.projects.versions import ABSENT, FileDiff, VersionName

PATCH_LIMIT = 4 * 1024 * 1024


class DiffParams(OnSession, kw_only=True):
    unreviewed: Annotated[bool, about("Only what is new since `reviewed`.")] = False
    stat: Annotated[bool, about("Only the files and their counts, without the patch.")] = False


class DiffResult(Wire, kw_only=True):
    root: Annotated[str, Meta(description="The checkout that the paths start from.")]
    files: list[FileDiff]
    patch: str | UnsetType = UNSET
    clipped: Annotated[bool, Meta(description="`patch` stops after 4 MiB.")] = False
    stale: Annotated[bool, Meta(description="Git could not look just now, so this is what was known.")] = (
        False
    )
    notes: Annotated[list[str], Meta(description="Why it is stale, and what is left out.")] = []


@Verb("diff", "anyone", Group.PROJECTS, changes=False)
async def diff(call: Call, params: DiffParams) -> DiffResult:
    """Show what a session has changed in its repository, committed or not."""
    session = call.session(params.session)
    watched, place = call.parts.projects.changes.watched_checkout_of(session), session.record.place
    trouble = await watched.scan() if watched.has_news_of(session.id) else None
    store = await watched.store()
    pairs = (attribution.unreviewed if params.unreviewed else attribution.whole)(store.files_of(session.id))
    if trouble and not pairs:
        raise Refusal("git_failed", trouble)
    files = await watched.read(store.compare, pairs)
    patch = None if params.stat else await watched.read(store.patch, pairs)
    notes = [*filter(None, [trouble]), *(store.stored.last.notes if store.stored.last else [])]
    return DiffResult(
        root=place.worktree or place.repository or "",
        files=files,
        patch=UNSET if patch is None else patch[:PATCH_LIMIT].decode(errors="backslashreplace"),
        clipped=len(patch or b"") > PATCH_LIMIT,
        stale=bool(trouble),
        notes=notes,
    )


class VersionParams(OnSession, kw_only=True):
    version: Annotated[VersionName, about("A `before` or `after` from `diff`.")]


class VersionText(Wire, kw_only=True):
    text: Annotated[str, Meta(description="One line in its place, if it is binary or too large.")]


@Verb("diff/text", "anyone", changes=False)
async def diff_text(call: Call, params: VersionParams) -> VersionText:
    """One side of one file in a session's diff."""
    watched = call.parts.projects.changes.watched_checkout_of(call.session(params.session))
    content = await watched.read((await watched.store()).versions.read, params.version)
    if b"\0" in content[:8000] or len(content) > LARGEST_FILE:
        return VersionText(text=f"Binary, or too large to compare (version {params.version[7:14]}).\n")
    return VersionText(text=content.decode(errors="backslashreplace"))


_SEEN = "By path, the `after` that was shown, or null for a file that has gone. Later work stays unreviewed."


class ReviewedParams(OnSession, kw_only=True):
    seen: Annotated[dict[str, VersionName | None] | None, about(_SEEN, hidden=True)] = None


@Verb("reviewed", "person", Group.PROJECTS, repeatable=True)
async def reviewed(call: Call, params: ReviewedParams) -> OneSession:
    """Mark a session's changes as reviewed, so that `diff --unreviewed` starts from here."""
    session = call.session(params.session)
    seen = None if params.seen is None else {path: each or ABSENT for path, each in params.seen.items()}
    await call.parts.projects.changes.watched_checkout_of(session).change(
        lambda store: store.review(session.id, seen)
    )
    return OneSession(session=call.board.row(session))
