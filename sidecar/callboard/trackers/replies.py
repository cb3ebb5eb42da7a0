"""What GitHub's and Linear's GraphQL replies have in common. Nothing in one is taken on trust."""

from collections.abc import Callable
from datetime import datetime
from typing import Annotated, Any, Generic, TypeVar

import msgspec
from msgspec import Meta, Struct, field, structs

from callboard.core.text import one_line, readable, shortened
from callboard.errors import Refusal
from callboard.trackers.cached_list import Batch, HasUrl
from callboard.trackers.tickets import Ticket, TicketComment, WholeTicket

BODY_LIMIT = 70_000
COMMENTS = 20

T = TypeVar("T")
Item = TypeVar("Item", bound=HasUrl)
# It is opened on a click, and printed.
WebAddress = Annotated[str, Meta(pattern=r"^https?://[^\s\x00-\x1f\x7f-\x9f]+\Z", max_length=2000)]


class Node(Struct, rename="camel", kw_only=True):
    pass


class Named(Node):
    name: str


class Author(Named):
    name: str = field(name="login")


class Comment(Node):
    body: str
    created_at: datetime
    # GitHub names its writer by the first, and Linear by the second.
    author: Author | None = None
    user: Named | None = None


class PageInfo(Node):
    has_next_page: bool = False
    end_cursor: str | None = None


class Nodes(Node, Generic[T]):
    nodes: list[T | None] | None = None
    page_info: PageInfo = field(default_factory=PageInfo)


class ApiError(Node):
    message: str = ""
    type: str = ""
    extensions: dict[str, Any] = {}


class Envelope(Node):
    data: dict[str, Any] | None = None
    errors: list[ApiError] = []

    def problem(self, tracker: str) -> Refusal | None:
        if not self.errors:
            return None
        return Refusal("partial", f"{tracker} answered only in part: {one_line(self.errors[0].message, 300)}")


def present(connection: Nodes[T] | None) -> list[T]:
    return [each for each in (connection and connection.nodes) or [] if each is not None]


def decoded(tracker: str, content: bytes, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(content, type=shape)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise _unreadable(tracker, error) from None


def converted(tracker: str, value: object, shape: type[T]) -> T:
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        raise _unreadable(tracker, error) from None


def batch_of(
    tracker: str, connection: object, convert: Callable[[Any], Item], problem: Refusal | None
) -> Batch[Item]:
    """One entry that can't be read leaves the others standing."""
    page = converted(tracker, connection, Nodes[Any])
    batch: Batch[Item] = Batch(
        [], page.page_info.end_cursor if page.page_info.has_next_page else None, problem
    )
    for node in page.nodes if page.nodes is not None else [None]:
        try:
            batch.items.append(convert(node))
        except Refusal as refusal:
            batch.problem = batch.problem or Refusal("partial", f"Some are missing. {refusal}")
    return batch


def name_of(named: Named | None) -> str:
    return one_line(named.name, 80) if named else ""


def whole_ticket(ticket: Ticket, body: str | None, comments: list[Comment]) -> WholeTicket:
    quoted = [
        TicketComment(author=name_of(each.author or each.user), at=each.created_at, text=_text(each.body))
        for each in comments
    ]
    return WholeTicket(**structs.asdict(ticket), body=_text(body or ""), comments=quoted)


def _text(body: str) -> str:
    return readable(shortened(body, BODY_LIMIT))


def _unreadable(tracker: str, error: Exception) -> Refusal:
    return Refusal("bad_reply", f"{tracker}'s reply can't be read: {one_line(str(error), 200)}.")
