"""GitHub's issues, as tickets."""

from datetime import datetime
from typing import Any

from callboard.core.text import one_line
from callboard.errors import Refusal
from callboard.trackers import replies
from callboard.trackers.cached_list import Batch, paged
from callboard.trackers.gh import GITHUB, Gh
from callboard.trackers.replies import (
    Author,
    Comment,
    Named,
    Node,
    Nodes,
    WebAddress,
    name_of,
    present,
)
from callboard.trackers.tickets import Ticket, WholeTicket, branch_for

_FRAGMENT = """
fragment Brief on Issue {
  url number title state updatedAt author { login }
  labels(first: 10) { nodes { name } } assignees(first: 10) { nodes { login } }
}"""
ISSUES = (
    """query Issues($owner: String!, $name: String!, $after: String) {
  repository(owner: $owner, name: $name) {
    issues(states: OPEN, first: 100, after: $after, orderBy: {field: UPDATED_AT, direction: DESC}) {
      nodes { ...Brief } pageInfo { hasNextPage endCursor }
    }
  }
}"""
    + _FRAGMENT
)
ISSUE = (
    """query OneIssue($owner: String!, $name: String!, $number: Int!, $comments: Int!) {
  repository(owner: $owner, name: $name) {
    issue(number: $number) {
      ...Brief body comments(last: $comments) { nodes { body createdAt author { login } } }
    }
  }
}"""
    + _FRAGMENT
)


class _Issue(Node):
    url: WebAddress
    number: int
    title: str
    state: str
    updated_at: datetime
    author: Author | None = None
    labels: Nodes[Named] | None = None
    assignees: Nodes[Author] | None = None
    body: str = ""
    comments: Nodes[Comment] | None = None


async def read_tickets(gh: Gh) -> Batch[Ticket]:
    async def read_page(after: str | None) -> Batch[Ticket]:
        found, problem = await gh.graphql(ISSUES, after=after)
        return replies.batch_of(GITHUB, found.get("issues") or {}, _ticket, problem)

    return await paged(read_page)


async def read_ticket(gh: Gh, number: int) -> Batch[WholeTicket]:
    found, problem = await gh.graphql(ISSUE, number=number, comments=replies.COMMENTS)
    if found.get("issue") is None:
        raise Refusal("not_found", f"{gh.repository.slug} has no issue #{number}.")
    issue = replies.converted(GITHUB, found["issue"], _Issue)
    whole = replies.whole_ticket(_ticket(found["issue"]), issue.body, present(issue.comments))
    return Batch([whole], problem=problem)


def _ticket(node: Any) -> Ticket:
    issue = replies.converted(GITHUB, node, _Issue)
    return Ticket(
        id=f"#{issue.number}",
        title=one_line(issue.title, 300),
        url=issue.url,
        state=one_line(issue.state.capitalize(), 40),
        labels=[one_line(each.name, 60) for each in present(issue.labels)],
        assignees=[name_of(each) for each in present(issue.assignees)],
        author=name_of(issue.author),
        updated_at=issue.updated_at,
        branch=branch_for(str(issue.number), issue.title),
    )
