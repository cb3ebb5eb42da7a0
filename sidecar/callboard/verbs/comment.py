import re
from typing import Annotated, Literal

from msgspec import Meta

from callboard.calls.params import OnSession, Params, about
from callboard.calls.prompting import preview_prompt
from callboard.calls.verb import Call, Group, Verb
from callboard.errors import Refusal
from callboard.projects import attribution
from callboard.projects.checkout_store import CheckoutStore
from callboard.projects.comments import QuotedComment, as_prompt
from callboard.projects.versions import FileDiff, VersionName
from callboard.verbs.send import SendParams, SendResult, send

Line = Annotated[int, Meta(ge=1, le=10**9)]


class LineComment(Params, kw_only=True):
    """What someone says of some lines of a session's diff."""

    path: Annotated[str, Meta(description="As `diff` gives it.")]
    line: Annotated[Line | None, Meta(description="The first, counted from 1. None for the whole file.")] = (
        None
    )
    end_line: Line | None = None
    side: Literal["before", "after"] = "after"
    version: Annotated[VersionName | None, Meta(description="The one that was shown, if not the latest.")] = (
        None
    )
    quoted: Annotated[list[str] | None, Meta(description="The lines as shown. Then no version is read.")] = (
        None
    )
    text: str


class CommentParams(OnSession, kw_only=True):
    on: Annotated[
        list[str], about("A comment, as `FILE:LINE:TEXT` or `FILE:FIRST-LAST:TEXT`.", metavar="COMMENT")
    ] = []
    comments: Annotated[list[LineComment], about("Comments, as data.", hidden=True)] = []
    note: Annotated[str, about("Words on the whole, to go before the comments.", metavar="TEXT")] = ""


@Verb("comment", "owner", Group.PROJECTS, preview=preview_prompt)
async def comment(call: Call, params: CommentParams) -> SendResult:
    """Send comments on lines of a session's diff to its agent, as one prompt. It is queued during a turn."""
    session = call.session(params.session)
    session.require_running()
    comments = [*params.comments, *map(_parsed, params.on)]
    if not comments or not all(each.text.strip() for each in comments):
        raise Refusal("bad_params", "Give one or more comments, each with some text: --on 'FILE:LINE:TEXT'.")
    is_shell = session.launched_as.driver.is_shell and not session.record.foreground.guest
    if is_shell or (session.state.name == "unknown" and not session.state.has_rules):
        raise Refusal(
            "no_agent", f"No agent runs in “{session.title}”, so it might run the comments as commands."
        )
    watched = call.parts.projects.changes.watched_checkout_of(session)
    if watched.has_news_of(session.id) and not all(each.version for each in comments):
        await watched.scan()
    remarks = await watched.read(_remarks, await watched.store(), session.id, comments)
    place = session.record.place
    prompt = as_prompt(remarks, params.note, place.worktree or place.repository or "")
    return await send(call, SendParams(session=session.id, text=prompt, queue=True))


def _parsed(text: str) -> LineComment:
    if found := re.fullmatch(r"(?s)(.+?):([1-9]\d{0,8})(?:-([1-9]\d{0,8}))?:(.*)", text):
        path, first, last, words = found.groups()
        return LineComment(
            path=path.removeprefix("./"), line=int(first), end_line=int(last or first), text=words
        )
    raise Refusal("bad_params", f"{text[:80]!r} is not FILE:LINE:TEXT. Lines are counted from 1.")


def _remarks(store: CheckoutStore, session_id: str, comments: list[LineComment]) -> list[QuotedComment]:
    files = store.compare(attribution.whole(store.files_of(session_id)))
    return [_remark(store, files, each) for each in comments]


def _remark(store: CheckoutStore, files: list[FileDiff], comment: LineComment) -> QuotedComment:
    side, version = comment.side, comment.version
    if comment.line is None or comment.quoted is not None:
        return QuotedComment(
            comment.path, comment.line or 0, comment.quoted or [], side == "before", comment.text
        )
    if version is None:
        file = next((each for each in files if comment.path in (each.path, each.old_path)), None)
        if file is None:
            raise Refusal(
                "not_in_diff",
                f"The session has not changed {comment.path!r}.",
                hint="See `callboard diff --stat`.",
            )
        side = "before" if not file.after else "after" if not file.before else side
        version = (file.before if side == "before" else file.after) or ""
    lines = store.versions.read(version).decode(errors="replace").split("\n")
    first, last = sorted((comment.line, comment.end_line or comment.line))
    if last > len(lines):
        raise Refusal("no_such_line", f"{comment.path} ends before line {last}.")
    return QuotedComment(comment.path, first, lines[first - 1 : last], side == "before", comment.text)
