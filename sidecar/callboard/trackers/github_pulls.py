"""What we ask GitHub about pull requests, and what its answers mean."""

import contextlib
import functools
from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, structs

from callboard.core.place import FIXABLE, TONES, Verdict, words_for
from callboard.core.text import one_line, readable
from callboard.errors import Refusal
from callboard.trackers import pulls, replies
from callboard.trackers.cached_list import Batch, paged
from callboard.trackers.gh import GITHUB, Gh
from callboard.trackers.pulls import FailedCheck, MergeMethod, PullRequest
from callboard.trackers.replies import Author, Node, Nodes, WebAddress, batch_of, decoded, present

_FRAGMENTS = """
fragment Rules on Repository {
  nameWithOwner viewerPermission viewerDefaultMergeMethod
  mergeCommitAllowed squashMergeAllowed rebaseMergeAllowed
}
fragment Pull on PullRequest {
  url number title state isDraft createdAt updatedAt additions deletions author { login }
  headRefName headRefOid baseRefName headRepository { nameWithOwner }
}
fragment Standing on PullRequest {
  mergeable mergeStateStatus reviewDecision viewerCanMergeAsAdmin isMergeQueueEnabled
  commits(last: 1) { nodes { commit { statusCheckRollup { state contexts(first: 100) { nodes {
    ... on CheckRun { name conclusion detailsUrl }
    ... on StatusContext { name: context state detailsUrl: targetUrl }
  } } } } } }
}"""
PULLS = (
    """query Pulls($owner: String!, $name: String!, $after: String, $isFirst: Boolean!) {
  repository(owner: $owner, name: $name) {
    ...Rules
    open: pullRequests(states: OPEN, first: 25, after: $after, orderBy: {field: CREATED_AT, direction: DESC})
      { nodes { ...Pull ...Standing } pageInfo { hasNextPage endCursor } }
    ended: pullRequests(states: [MERGED, CLOSED], first: 50, orderBy: {field: UPDATED_AT, direction: DESC})
      @include(if: $isFirst) { nodes { ...Pull } }
  }
}"""
    + _FRAGMENTS
)
PULL = (
    """query OnePull($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { ...Rules pullRequest(number: $number) { ...Pull ...Standing } }
}"""
    + _FRAGMENTS
)

STACKED = "It is part of a stack, so merge it on GitHub."

_FAILED = ("FAILURE", "ERROR", "TIMED_OUT", "CANCELLED", "ACTION_REQUIRED", "STARTUP_FAILURE")
_PROTECTIONS = {
    "BLOCKED": "its required reviews, checks or other rules are not all met",
    "BEHIND": "it is not up to date with its base",
}


class _HeadRepository(Node):
    name_with_owner: str


class _Check(Node):
    name: str = ""
    conclusion: str | None = None
    state: str | None = None
    details_url: str | None = None


class _Rollup(Node):
    state: str
    contexts: Nodes[_Check] | None = None


class _Commit(Node):
    status_check_rollup: _Rollup | None = None


class _LastCommit(Node):
    commit: _Commit


class _Pull(Node, kw_only=True):
    url: WebAddress
    number: int
    title: str
    state: str
    is_draft: bool
    created_at: datetime
    updated_at: datetime
    additions: int
    deletions: int
    author: Author | None = None
    head_ref_name: str
    head_ref_oid: Annotated[str, Meta(pattern=r"^[0-9a-f]{40,64}\Z")]
    base_ref_name: str
    head_repository: _HeadRepository | None = None
    mergeable: str = "UNKNOWN"
    merge_state_status: str = "UNKNOWN"
    review_decision: str | None = None
    viewer_can_merge_as_admin: bool = False
    is_merge_queue_enabled: bool = False
    commits: Nodes[_LastCommit] | None = None


class _Rules(Node):
    # It goes into a path.
    name_with_owner: Annotated[str, Meta(pattern=r"^\w[\w.-]*/(?!\.\.?\Z)[\w.-]+\Z")]
    viewer_permission: str | None = None
    viewer_default_merge_method: str = ""
    merge_commit_allowed: bool = False
    squash_merge_allowed: bool = False
    rebase_merge_allowed: bool = False

    @property
    def methods(self) -> list[MergeMethod]:
        allowed: dict[MergeMethod, bool] = {
            "merge": self.merge_commit_allowed,
            "squash": self.squash_merge_allowed,
            "rebase": self.rebase_merge_allowed,
        }
        usual = self.viewer_default_merge_method.lower()
        return sorted((each for each in allowed if allowed[each]), key=lambda each: each != usual)


class _Merged(Struct):
    merged: bool
    message: str = ""


class _Member(Struct):
    number: int


class _Stack(Struct):
    pull_requests: list[_Member]


async def read_pulls(gh: Gh) -> Batch[PullRequest]:
    """The open ones, and then those that were merged or closed lately."""
    ended: Batch[PullRequest] = Batch()

    async def read_page(after: str | None) -> Batch[PullRequest]:
        nonlocal ended
        found, problem = await gh.graphql(PULLS, after=after, isFirst=not after)
        convert = functools.partial(_pull_request, replies.converted(GITHUB, found, _Rules))
        if not after:
            ended = batch_of(GITHUB, found.get("ended") or {}, convert, problem)
        return batch_of(GITHUB, found.get("open") or {}, convert, problem)

    batch = await paged(read_page)
    items = await _with_stacks(gh, batch.items, "per_page=100")
    return Batch(items + ended.items, batch.cursor, batch.problem or ended.problem)


async def read_pull(gh: Gh, number: int) -> PullRequest:
    """Reads one pull request afresh. A partial answer is refused."""
    found, problem = await gh.graphql(PULL, number=number)
    if found.get("pullRequest") is None:
        raise Refusal("not_found", f"{gh.repository.slug} has no pull request #{number}.")
    if problem:
        raise problem
    pull = _pull_request(replies.converted(GITHUB, found, _Rules), found["pullRequest"])
    return (await _with_stacks(gh, [pull], f"pull_request={number}"))[0]


async def _with_stacks(gh: Gh, listed: list[PullRequest], query: str) -> list[PullRequest]:
    """GraphQL is not asked, because a host without stacks would turn the whole query down."""
    stacked: set[int] = set()
    if any({"merge", "bypass"} & set(pull.actions) for pull in listed):
        # A repository without stacks answers 404. After any other failure, GitHub still refuses the merge.
        with contextlib.suppress(Refusal):
            content = await gh.rest("GET", f"repos/{listed[0].repository}/stacks?{query}")
            stacks = decoded(GITHUB, content, list[_Stack])
            stacked = {each.number for stack in stacks for each in stack.pull_requests}
    return [_in_a_stack(pull) if pull.number in stacked else pull for pull in listed]


def _in_a_stack(pull: PullRequest) -> PullRequest:
    actions = [action for action in pull.actions if action == "fix"]
    return structs.replace(pull, stacked=True, reason=STACKED, actions=actions)


async def merge(gh: Gh, pull: PullRequest, method: MergeMethod) -> None:
    """GitHub itself compares the head, so a push in the last instant is not merged either."""
    # The old name of a repository is redirected, and gh follows no redirect of a request with a body.
    path = f"repos/{pull.repository}/pulls/{pull.number}/merge"
    try:
        content = await gh.rest("PUT", path, {"sha": pull.head, "merge_method": method})
        outcome = decoded(GITHUB, content, _Merged)
    except Refusal as refusal:
        status = refusal.data.get("status")
        if status == 409:
            raise head_moved(pull.number, pull.head) from None
        if refusal.code in ("offline", "bad_reply", "gh_failed") or (
            isinstance(status, int) and status >= 500
        ):
            message = f"#{pull.number} may or may not be merged: look at {pull.url}. {refusal}"
            raise Refusal("merge_unconfirmed", message) from None
        raise refusal.after(f"#{pull.number} was not merged.") from None
    if not outcome.merged:
        raise Refusal("tracker_failed", f"#{pull.number} was not merged: {one_line(outcome.message, 300)}")


def head_moved(number: int, shown: str) -> Refusal:
    message = f"#{number} was not merged: its head is no longer {shown[:7]}. Look at what is new first."
    return Refusal("head_moved", message)


def _pull_request(rules: _Rules, node: Any) -> PullRequest:
    pull = replies.converted(GITHUB, node, _Pull)
    rollup = next((each.commit.status_check_rollup for each in present(pull.commits)), None)
    verdict, reason = pulls.judge(
        state=pull.state,
        is_draft=pull.is_draft,
        mergeable=pull.mergeable,
        merge_state=pull.merge_state_status,
        review=pull.review_decision,
        checks=rollup.state if rollup else None,
    )
    protection = _PROTECTIONS.get(pull.merge_state_status, "")
    if pull.is_merge_queue_enabled and not protection:
        protection, reason = "its base has a merge queue", reason or "Add it to the merge queue on GitHub."
    return PullRequest(
        url=pull.url,
        number=pull.number,
        title=one_line(pull.title, 300),
        head=pull.head_ref_oid,
        verdict=verdict,
        status=words_for(verdict),
        tone=TONES.get(verdict, "none"),
        reason=reason,
        author=replies.name_of(pull.author),
        branch=readable(pull.head_ref_name),
        head_repository=one_line(pull.head_repository.name_with_owner, 200) if pull.head_repository else "",
        repository=rules.name_with_owner,
        base=readable(pull.base_ref_name),
        created_at=pull.created_at,
        updated_at=pull.updated_at,
        added=pull.additions,
        removed=pull.deletions,
        failed_checks=[
            FailedCheck(name=one_line(check.name, 100), url=_web_address(check.details_url))
            for check in present(rollup.contexts if rollup else None)
            if (check.conclusion or check.state) in _FAILED
        ],
        concern=pulls.CONCERNS.get(verdict, ""),
        protection=protection,
        methods=rules.methods,
        actions=_actions(rules, pull, verdict, protection),
    )


def _actions(
    rules: _Rules, pull: _Pull, verdict: Verdict, protection: str
) -> list[Literal["merge", "bypass", "fix"]]:
    actions: list[Literal["merge", "bypass", "fix"]] = ["fix"] if verdict in FIXABLE else []
    may_write = rules.viewer_permission not in ("READ", "TRIAGE") and rules.methods
    # While GitHub is working that out, nothing says whether a merge would bypass a rule.
    if may_write and pull.merge_state_status != "UNKNOWN" and verdict not in pulls.UNMERGEABLE:
        if not protection:
            actions.append("merge")
        elif pull.viewer_can_merge_as_admin or rules.viewer_permission == "ADMIN":
            actions.append("bypass")
    return actions


def _web_address(url: str | None) -> str | None:
    try:
        return str(replies.converted(GITHUB, url, WebAddress))
    except Refusal:
        return None
