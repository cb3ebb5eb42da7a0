"""What `resume`, `fork` and `handoff` go on from: a session, a conversation in history, or both."""

import itertools
import re
from dataclasses import dataclass
from typing import Annotated, Literal

from callboard.calls.conversations import unknown
from callboard.calls.params import about
from callboard.calls.verb import Call
from callboard.core.feed import LOCAL
from callboard.core.model import Session
from callboard.core.param_roles import ParamRole
from callboard.core.record import Record
from callboard.core.text import one_line
from callboard.core.work import Ancestor, Conversation
from callboard.errors import Refusal
from callboard.harnesses.catalogue import Harness
from callboard.history.paging import Wanted
from callboard.sessions import launch
from callboard.sessions.session import LiveSession

OriginRef = Annotated[
    str,
    about("A session, or a conversation from `history`.", positional=True, metavar="ID"),
    ParamRole.SESSION,
]


@dataclass(frozen=True, slots=True)
class Origin:
    # The session that has its flags and role.
    session: LiveSession | None
    conversation: Conversation | None

    def saved(self) -> Conversation:
        if self.conversation is None:
            assert self.session is not None
            message = f"“{self.session.title}” has no saved conversation. Give it a prompt first."
            raise Refusal("no_conversation", message)
        return self.conversation

    @property
    def record(self) -> Record | None:
        """Not that of a shell in which someone ran the harness."""
        session, conversation = self.session, self.conversation
        is_own = session and (conversation is None or session.record.launch.harness == conversation.harness)
        return session.record if session and is_own else None


async def find_origin(call: Call, reference: str, *, to_resume: bool = False) -> Origin:
    """It changes nothing. What could mean two things means none."""
    history, session = call.parts.history, call.session_if_any(reference)
    is_named = session and (
        reference in ("self", session.record.labels.name) or reference.endswith(session.id)
    )
    if to_resume and session and is_named and session.launched_as.is_agent:
        # Its record is enough, so it comes back whatever state the history is in.
        return Origin(call.permitted(session), None)
    conversation = None if is_named else await history.conversation(reference)
    if session and conversation and session.state.facts.conversation_id != conversation.id:
        message = f"{reference!r} fits a session, {session.id}, and a conversation, {conversation.id}."
        raise Refusal("ambiguous_session", f"{message} Give a whole id.")
    if session := session or launch.session_of(call.board, conversation.id if conversation else reference):
        return Origin(call.permitted(session), conversation or await history.of_session(session))
    if conversation is None:
        raise unknown(reference)
    if not call.caller.is_person:
        raise Refusal("forbidden", "An agent may act only on its own session and on those that it started.")
    return Origin(None, conversation)


async def as_ancestor(call: Call, origin: Origin, how: Literal["fork", "handoff"]) -> Ancestor:
    conversation = origin.saved()
    newest = (await call.parts.history.entries(conversation, Wanted(limit=1))).entries
    return Ancestor(
        how=how,
        conversation_id=conversation.id,
        harness=conversation.harness,
        title=call.board.row(origin.session).title if origin.session else conversation.title,
        cursor=newest[0].cursor if newest else "",
    )


def inherited_title(call: Call, origin: Origin, how: Literal["fork", "hand-off"]) -> str:
    """Such as "Login (fork 2)". It is empty if nobody named the origin, and then the harness gives one."""
    record = origin.session.record if origin.session else None
    if record is None or not (record.labels.name or record.labels.inherited_title):
        return ""
    name = one_line(record.labels.name or re.sub(r" \([^(]*\)$", "", record.labels.inherited_title), 64)
    taken = {each.title for each in call.board.sessions.values()}
    titles = itertools.chain([f"{name} ({how})"], (f"{name} ({how} {n})" for n in itertools.count(2)))
    return next(title for title in titles if title not in taken)


def running(call: Call, origin: Origin) -> Session | None:
    """The row in which it goes on now, here or in another terminal of this machine."""
    board, session = call.board, origin.session
    if session and not session.state.exited:
        return board.row(session)
    conversation = origin.conversation.id if origin.conversation else None
    conversation = conversation or (launch.conversation_of(session) if session else None)
    if conversation is None:
        return None
    if (holder := launch.session_of(board, conversation)) and not holder.state.exited:
        return board.row(holder)
    others = (row for row in board.feed.sessions() if row.scope != LOCAL and row.host == board.host)
    return next(
        (
            row
            for row in others
            if row.conversation_id == conversation and row.state != "ended" and "resume" not in row.actions
        ),
        None,
    )


def in_its_account(
    call: Call, origin: Origin, record: Record, harness: Harness, env: dict[str, str]
) -> dict[str, str]:
    if own := origin.record:
        record.launch.account = own.launch.account
        return launch.in_account_of(own, harness, env)
    return launch.use_account(record, harness, call.parts.history.account_variables(origin.saved(), env), env)
