"""GitHub's issues, as tickets."""

from datetime import datetime
from typing import Any

from msgspec import structs

from callboard.core.text import one_line
from callboard.errors import Refusal
from callboard.trackers.cached_list import Batch, paged
from callboard.trackers.gh import GITHUB, Gh
from callboard.trackers.remotes import Repository
from callboard.trackers.replies import (
    COMMENTS,
    Author,
    Named,
    Node,
    Nodes,
    WebAddress,
    batch_of,
    body_text,
    converted,
    present,
)
from callboard.trackers.tickets import Ticket, TicketComment, WholeTicket, branch_for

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


class _Comment(Node):
    body: str
    created_at: datetime
    author: Author | None = None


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
    comments: Nodes[_Comment] | None = None


async def read_tickets(gh: Gh, repository: Repository) -> Batch[Ticket]:
    async def read_page(after: str | None) -> Batch[Ticket]:
        found, problem = await gh.graphql(ISSUES, repository.variables | {"after": after})
        return batch_of(GITHUB, found.get("issues") or {}, _ticket, problem)

    return await paged(read_page)


async def read_ticket(gh: Gh, repository: Repository, number: int) -> Batch[WholeTicket]:
    found, problem = await gh.graphql(ISSUE, repository.variables | {"number": number, "comments": COMMENTS})
    if found.get("issue") is None:
        raise Refusal("not_found", f"{repository.slug} has no issue #{number}.")
    issue = converted(GITHUB, found["issue"], _Issue)
    comments = [
        TicketComment(author=_login(each.author), at=each.created_at, text=body_text(each.body))
        for each in present(issue.comments)
    ]
    whole = WholeTicket(
        **structs.asdict(_ticket(found["issue"])), body=body_text(issue.body), comments=comments
    )
    return Batch([whole], problem=problem)


def _ticket(node: Any) -> Ticket:
    issue = converted(GITHUB, node, _Issue)
    return Ticket(
        id=f"#{issue.number}",
        title=one_line(issue.title, 300),
        url=issue.url,
        state=one_line(issue.state.capitalize(), 40),
        labels=[one_line(each.name, 60) for each in present(issue.labels)],
        assignees=[_login(each) for each in present(issue.assignees)],
        author=_login(issue.author),
        updated_at=issue.updated_at,
        branch=branch_for(str(issue.number), issue.title),
    )


def _login(author: Author | None) -> str:
    return one_line(author.login, 80) if author else ""
