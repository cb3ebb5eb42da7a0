from typing import Annotated

from callboard.core.diff import VersionName
from callboard.projects.versions import ABSENT
from callboard.verbs._registry import Call, Group, OneSession, OnSession, Verb, about

_SEEN = "By path, the `after` that was shown, or null for a file that has gone. Later work stays unreviewed."


class ReviewedParams(OnSession, kw_only=True):
    seen: Annotated[dict[str, VersionName | None] | None, about(_SEEN, hidden=True)] = None


@Verb("reviewed", "person", Group.PROJECTS, repeatable=True)
async def reviewed(call: Call, params: ReviewedParams) -> OneSession:
    """Mark a session's changes as reviewed, so that `diff --unreviewed` starts from here."""
    session = call.session(params.session)
    seen = None if params.seen is None else {path: each or ABSENT for path, each in params.seen.items()}
    await call.parts.projects.changes.site_of(session).change(lambda book: book.review(session.id, seen))
    return OneSession(session=call.board.row(session))
