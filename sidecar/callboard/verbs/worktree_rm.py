import asyncio
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from callboard.core.wire import Wire
from callboard.errors import Refusal
from callboard.projects import removal, worktrees
from callboard.projects.checkout import Checkout, real, shown
from callboard.projects.git import head_of
from callboard.projects.placing import lock, sessions_in
from callboard.sessions.tasks import to_its_end
from callboard.verbs._projects import Here
from callboard.verbs._registry import Call, Params, about, verb


class RemoveWorktreeParams(Params, kw_only=True):
    worktree: Annotated[str, about("Its branch, or its path.", positional=True)]
    project: Annotated[str | None, about("Look in this project, and not the one you are in.")] = None
    cwd: Here = ""
    force: Annotated[bool, about("Even with work that exists only there.")] = False


class RemovedWorktree(Wire, kw_only=True):
    path: str
    branch: Annotated[str | None, Meta(description="It stays, with its commits.")]


@verb("worktree/rm", "person")
async def worktree_rm(call: Call, params: RemoveWorktreeParams) -> RemovedWorktree:
    """Remove a worktree and keep its branch. Refused with sessions in it, or uncommitted or unpushed work."""
    projects, reference = call.parts.projects, params.worktree
    if not reference or "\0" in reference:
        raise Refusal("bad_params", "Name the worktree by its branch or its path.")
    if Path(reference).is_absolute() and params.project is None:
        # Its folder may have gone, and then only its repository knows of it.
        folders = [
            reference,
            params.cwd,
            *(each for project in projects.all() for each in project.repositories),
        ]
    else:
        folders = call.project(params.project, params.cwd).repositories
    worktree, branch = await asyncio.to_thread(_find, list(filter(None, folders)), reference, params.cwd)
    call.concerns.append(projects.id_of(shown(worktree.top)))
    await to_its_end(_remove(call, worktree, branch, force=params.force))
    return RemovedWorktree(path=shown(worktree.top), branch=branch)


def _find(folders: list[str], reference: str, cwd: str) -> tuple[Checkout, str | None]:
    path = real(Path(cwd or "/", reference))
    known = [(each, head_of(each).branch) for each in worktrees.of_folders(folders)]
    found = [
        (each, branch) for each, branch in known if reference in (branch, shown(each.top)) or each.top == path
    ]
    if not found:
        raise Refusal(
            "unknown_worktree", f"There is no worktree {reference!r}. See `callboard worktree list`."
        )
    if len(found) > 1:
        paths = ", ".join(shown(each.top) for each, _ in found[:5])
        raise Refusal("ambiguous_worktree", f"{reference!r} fits several worktrees ({paths}). Give a path.")
    return found[0]


async def _remove(call: Call, worktree: Checkout, branch: str | None, *, force: bool) -> None:
    async with lock(worktree.common_dir):
        names = ", ".join(session.name for session in sessions_in(call.board, worktree.top))
        if names or lock(worktree.common_dir, branch).locked():
            who = names or "one that is starting"
            raise Refusal("in_use", f"{shown(worktree.top)} has sessions in it ({who}). Stop them first.")
        await asyncio.to_thread(removal.remove, worktree, force=force)
