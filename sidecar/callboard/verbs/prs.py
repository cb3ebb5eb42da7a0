import asyncio
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from msgspec import structs

from callboard.calls import trackers as shared
from callboard.calls.params import Done, OneSession, about
from callboard.calls.trackers import AgentOptions, Harness, InProject, Listing, OriginName
from callboard.calls.verb import Call, Group, Verb
from callboard.core.param_roles import ParamRole
from callboard.core.place import Verdict
from callboard.core.wire import Wire
from callboard.errors import Refusal
from callboard.lead.preview import Preview
from callboard.projects import branches, git, worktrees
from callboard.projects.branches import PullHead
from callboard.projects.checkout import checkout_of
from callboard.projects.git import off_loop
from callboard.projects.saved_projects import Project
from callboard.sessions.tasks import to_its_end
from callboard.trackers import github_pulls, prompts, references, session_pulls
from callboard.trackers.cached_list import Freshness
from callboard.trackers.gh import Gh
from callboard.trackers.merging import MergeOptions
from callboard.trackers.pulls import MergeMethod, PullRequest, WorkflowRun, with_confirmations
from callboard.trackers.remotes import Repository

PullRef = Annotated[str, about("Its number, `OWNER/REPO#NUMBER`, or its URL.", positional=True, metavar="PR")]


class RepositoryPulls(Wire, kw_only=True):
    """One repository's open pull requests and latest workflow runs, each newest first."""

    project: Annotated[str, ParamRole.PROJECT]
    name: OriginName
    folder: str
    freshness: Freshness
    pull_requests: list[PullRequest] = []
    runs_freshness: Freshness
    runs: list[WorkflowRun] = []


class PullList(Wire, kw_only=True):
    repositories: list[RepositoryPulls]


@Verb("prs/list", "anyone", Group.TRACKERS, changes=False, for_views=True)
async def prs_list(call: Call, params: Listing) -> PullList:
    """List open pull requests with their verdicts and sessions, and recent workflow runs."""
    trackers, env = call.parts.trackers, shared.environment(call, params)
    found = [
        (project, repository, folder)
        for project in shared.begin_listing(call, params)
        for repository, folder in (await trackers.repositories(project, env, cached=params.cached)).items()
    ]
    due = {each for _, each, _ in found if isinstance(each, Repository) and not params.cached}
    lists = (trackers.pulls, trackers.runs)
    await asyncio.gather(*(of(each).refresh(env, early=params.refresh) for of in lists for each in due))
    return PullList(repositories=[_listed(call, *each) for each in found])


def _listed(call: Call, project: Project, repository: Repository | Refusal, folder: str) -> RepositoryPulls:
    if isinstance(repository, Refusal):
        name, freshness = shared.unreadable(folder, repository)
        return RepositoryPulls(
            project=project.id, name=name, folder=folder, freshness=freshness, runs_freshness=freshness
        )
    pulls, runs = call.parts.trackers.pulls(repository), call.parts.trackers.runs(repository)
    return RepositoryPulls(
        project=project.id,
        name=repository.slug,
        folder=folder,
        freshness=pulls.freshness,
        pull_requests=[_shown(call, repository, each) for each in pulls.items if each.is_open],
        runs_freshness=runs.freshness,
        runs=runs.items,
    )


def _shown(call: Call, repository: Repository, pull: PullRequest) -> PullRequest:
    trackers = call.parts.trackers
    sessions = shared.ids_within_reach(call, trackers.session_pulls.sessions_on(pull.url))
    return structs.replace(trackers.merges.shown_on(repository, with_confirmations(pull)), sessions=sessions)


class OnPull(InProject, kw_only=True):
    pull_request: PullRef


class MergeParams(OnPull, kw_only=True):
    head: Annotated[str, about("The commit that you looked at, as `prs list` shows it.", metavar="COMMIT")]
    base: Annotated[str | None, about("Refuse if it would go into another branch.", metavar="BRANCH")] = None
    verdict: Annotated[Verdict | None, about("The verdict that you saw and accept, if it is not ready.")] = (
        None
    )
    method: Annotated[MergeMethod | None, about("The default is the one you last used there.")] = None
    bypass: Annotated[bool, about("As an administrator, pass over the branch's protection.")] = False


class MergeOutcome(Wire, kw_only=True):
    merged: Annotated[bool, about("False if it was undone.")]
    number: int


@Verb("prs/merge", "person", Group.TRACKERS)
async def prs_merge(call: Call, params: MergeParams) -> MergeOutcome:
    """Merge a pull request that is ready, after five seconds, unless it is undone or has changed.

    A draft, a pull request with conflicts and one in a stack are never merged. Nothing is added to a merge
    queue, and no branch is deleted. If the sidecar restarts meanwhile, the merge is dropped, but closing the
    window doesn't stop it.
    """
    if not 7 <= len(params.head) <= 64 or params.head.lower().strip("0123456789abcdef"):
        raise Refusal("bad_params", "--head takes a commit's id, or at least its first seven digits.")
    _, repository, number, _ = await _find(call, params, params.pull_request)
    order = MergeOptions(params.head, params.base, params.verdict, params.method, params.bypass)
    gh = Gh(repository, params.env)
    merged = await to_its_end(call.parts.trackers.merges.merge(gh, number, order))
    return MergeOutcome(merged=merged is not None, number=number)


@Verb("prs/undo", "person", Group.TRACKERS, for_views=True, prints="Undone. Nothing was merged.")
async def prs_undo(call: Call, params: OnPull) -> Done:
    """Take back a merge within its five seconds."""
    _, repository, number, _ = await _find(call, params, params.pull_request, cached=True)
    call.parts.trackers.merges.undo(repository, number)
    return Done()


class FixParams(AgentOptions, kw_only=True):
    pull_request: PullRef
    harness: Harness


@dataclass(frozen=True, kw_only=True)
class FixAssignment(shared.Assignment):
    pull: PullRequest
    pull_head: PullHead


async def _preview(call: Call, params: FixParams, preview: Preview) -> None:
    await shared.preview_agent(call, params, await _assignment(call, params), preview)


@Verb("prs/fix", "anyone", Group.TRACKERS, preview=_preview, prints="{session[id]}")
async def prs_fix(call: Call, params: FixParams) -> OneSession:
    """Start an agent, in a worktree, on a pull request that fails, conflicts or has changes requested.

    A fork that is not among your remotes is refused, since its code would run in your set-up command. If your
    copy of the branch is in use or has diverged, the agent gets a numbered branch.
    """
    work = await _assignment(call, params)
    await off_loop(_fetch, work.folder, work.pull_head.remote, work.branch, shared.environment(call, params))

    async def begin() -> OneSession:
        session = await shared.start_agent(call, params, work)
        session_pulls.link(session, [work.pull], stale=False)
        call.parts.trackers.tell()
        return OneSession(session=call.board.row(session))

    return await to_its_end(begin())


async def _assignment(call: Call, params: FixParams) -> FixAssignment:
    project, repository, number, folder = await _find(call, params, params.pull_request)
    shared.require_may_start(call, project, params.harness)
    pull = await github_pulls.read_pull(Gh(repository, shared.environment(call, params)), number)
    await call.parts.trackers.update_pull(repository, pull)
    if "fix" not in pull.actions:
        raise Refusal(
            "nothing_to_fix", f"#{number} has nothing to fix. Its verdict is: {pull.status.lower()}."
        )
    # Its code would run here, in the set-up command and in the harness's hooks.
    if (remote := repository.remote_of(pull)) is None:
        cure = "If you trust it, add that fork with `git remote add`."
        raise Refusal(
            "from_a_fork", f"#{number} comes from {pull.head_repository or 'a deleted fork'}. {cure}"
        )
    return FixAssignment(
        project=project,
        folder=folder,
        branch=pull.branch,
        title=f"Fix #{number} {pull.title}",
        prompt=prompts.for_fix(pull, remote, params.note),
        pull=pull,
        pull_head=PullHead(remote, is_fork=pull.head_repository != pull.repository),
    )


def _fetch(folder: str, remote: str, branch: str, env: dict[str, str]) -> None:
    if checkout := checkout_of(folder):
        worktrees.check_branch(checkout, branch)
    branches.fetch(Path(folder), worktrees.Upstream(remote, branch), env, git.WORK_TIMEOUT)


async def _find(
    call: Call, params: InProject, reference: str, *, cached: bool = False
) -> tuple[Project, Repository, int, str]:
    project = call.project(params.project, params.cwd)
    known = await call.parts.trackers.repositories(project, shared.environment(call, params), cached=cached)
    repository, number = references.on_github(reference, known, call.parts.trackers.current_names())
    return project, repository, number, known[repository]
