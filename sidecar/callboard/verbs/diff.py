from typing import Annotated

from msgspec import UNSET, Meta, UnsetType

from callboard.core.diff import FileDiff
from callboard.core.wire import Wire
from callboard.errors import Refusal
from callboard.projects import ledger
from callboard.verbs._registry import Call, Group, OnSession, Verb, about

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


@Verb("diff", "anyone", Group.PROJECTS, repeatable=True, changes=False)
async def diff(call: Call, params: DiffParams) -> DiffResult:
    """Show what a session has changed in its repository, committed or not."""
    session = call.session(params.session)
    site, place = call.parts.projects.changes.site_of(session), session.record.place
    trouble = await site.scan() if site.has_news_of(session.id) else None
    book = await site.book()
    pairs = (ledger.unreviewed if params.unreviewed else ledger.whole)(book.ledger(session.id))
    if trouble and not pairs:
        raise Refusal("git_failed", trouble)
    files = await site.read(book.compare, pairs)
    patch = None if params.stat else await site.read(book.patch, pairs)
    notes = [*filter(None, [trouble]), *(book.pages.last.notes if book.pages.last else [])]
    return DiffResult(
        root=place.worktree or place.repository or "",
        files=files,
        patch=UNSET if patch is None else patch[:PATCH_LIMIT].decode(errors="backslashreplace"),
        clipped=len(patch or b"") > PATCH_LIMIT,
        stale=bool(trouble),
        notes=notes,
    )
