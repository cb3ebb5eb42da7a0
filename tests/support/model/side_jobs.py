"""Replies to the requests that a harness makes for itself, with no tools on offer."""

from support.model.reply import Reply
from support.model.request import Request

TITLE = "Scripted title"


def reply(request: Request) -> Reply:
    # Side jobs that want a title as JSON spell that out.
    return Reply(f'{{"title": "{TITLE}"}}' if "json" in str(request.body).lower() else TITLE)
