import asyncio
from typing import Annotated

from msgspec import Meta

from callboard.core.wire import Wire
from callboard.errors import Refusal
from callboard.projects import unsaved, worktrees
from callboard.projects.checkout import Checkout, shown
from callboard.projects.git import head_of, in_time
from callboard.projects.placing import sessions_in
from callboard.projects.threads import few_at_once, off_loop
from callboard.verbs._projects import OnProject
from callboard.verbs._registry import Call, Group, Verb


class Worktree(Wire, kw_only=True):
    path: str
    repository: str
    branch: Annotated[str | None, Meta(description="Null when HEAD is detached.")] = None
    sessions: Annotated[list[str], Meta(description="The ids of the live sessions in it.")]
    missing: Annotated[bool, Meta(description="Its folder has gone.")] = False
    unsaved: Annotated[list[str], Meta(description="What stands in the way of removing it, in words.")] = []


class WorktreesResult(Wire, kw_only=True):
    worktrees: list[Worktree]


@Verb("worktree/list", "anyone", Group.PROJECTS, repeatable=True, changes=False)
async def worktree_list(call: Call, params: OnProject) -> WorktreesResult:
    """List a project's worktrees, with who runs in each and what work exists only there."""
    project = call.project(params.project, params.cwd)
    found = await off_loop(worktrees.of_folders, project.repositories)
    ids = [[session.id for session in sessions_in(call.board, each.top)] for each in found]
    rows = await asyncio.gather(*(_row(*each) for each in zip(found, ids, strict=True)))
    return WorktreesResult(worktrees=list(rows))


async def _row(worktree: Checkout, sessions: list[str]) -> Worktree:
    row = Worktree(path=shown(worktree.top), repository=shown(worktree.repository), sessions=sessions)
    row.missing = not worktree.top.is_dir()
    try:
        async with in_time(worktree.top, worktree.git_dir):
            row.branch = (await off_loop(head_of, worktree)).branch
            losses = await few_at_once(worktree.common_dir, unsaved.in_worktree, worktree)
        row.unsaved = [loss.words for loss in losses]
    except Refusal as refusal:
        row.unsaved = [f"work that can't be checked ({refusal})"]
    return row
