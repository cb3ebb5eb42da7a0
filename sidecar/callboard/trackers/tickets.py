"""GitHub's issues and Linear's tickets, in one shape."""

import re
from datetime import datetime
from typing import Annotated

from msgspec import Meta

from callboard.core.param_roles import ParamRole
from callboard.core.place import TicketLink
from callboard.core.wire import Wire


class TicketComment(Wire, kw_only=True):
    author: str
    at: datetime
    text: Annotated[str, Meta(description="Markdown.")]


class Ticket(TicketLink, kw_only=True):
    """Something to do."""

    state: Annotated[str, Meta(description="In the tracker's own words.")]
    priority: str = ""
    labels: list[str] = []
    assignees: list[str] = []
    author: str = ""
    updated_at: datetime
    branch: Annotated[str, Meta(description="The one that `tickets start` works on.")]
    sessions: Annotated[
        list[str], Meta(description="The ids of those that are on it."), ParamRole.SESSION
    ] = []


class WholeTicket(Ticket, kw_only=True):
    """A ticket with its text."""

    body: Annotated[str, Meta(description="Markdown.")]
    comments: Annotated[list[TicketComment], Meta(description="The latest, oldest first.")]


def branch_for(number: str, title: str) -> str:
    """Only letters and digits of the title, so that it is safe as a ref and as a shell word."""
    words = re.findall(r"[^\W_]+", title.lower())[:6]
    return "-".join([number.lower(), *words])[:50].rstrip("-")
