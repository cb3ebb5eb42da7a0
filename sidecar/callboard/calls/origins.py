"""What `resume`, `fork` and `handoff` go on from: a session, a conversation in history, or both."""

import re
from dataclasses import dataclass
from typing import Annotated, Literal

from callboard.calls import starting
from callboard.calls.params import about
from callboard.calls.verb import Call
from callboard.core.feed import LOCAL
from callboard.core.model import Session
from callboard.core.param_roles import ParamRole
from callboard.core.record import HEIGHT, WIDTH, Record
from callboard.core.text import one_line
from callboard.core.work import Ancestor, Conversation
from callboard.errors import Refusal, unknown_conversation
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
    call: Call
    session: LiveSession | None
    conversation: Conversation | None = None

    def saved(self) -> Conversation:
        if self.conversation is None:
            assert self.session is not None
            message = f"“{self.session.title}” has no saved conversation. Give it a prompt first."
            raise Refusal("no_conversation", message)
        return self.conversation

    @property
    def record(self) -> Record | None:
        """It has the flags and the role. A shell in which someone ran the harness has neither."""
        session, conversation = self.session, self.conversation
        is_own = session and (conversation is None or session.record.launch.harness == conversation.harness)
        return session.record if session and is_own else None

    @property
    def folder(self) -> str:
        return self.record.cwd if self.record else self.saved().cwd

    def size(self, params: starting.Launching) -> tuple[int, int]:
        own = self.record.terminal if self.record else None
        return params.cols or (own.cols if own else WIDTH), params.rows or (own.rows if own else HEIGHT)

    def new_record(
        self, params: starting.Launching, how: Literal["fork", "resume"]
    ) -> tuple[Record, Harness]:
        """For a new session of the same harness, in the same folder and with the same flags."""
        harness = launch.harness_named(self.call.board, self.saved().harness)
        if not (harness.spec.fork if how == "fork" else harness.spec.resume):
            cure = f"It has no `{how}` arguments. Use `callboard handoff`."
            raise Refusal("unsupported", f"{harness.label} can't {how} a conversation.", hint=cure)
        launch.require_folder_of(self.saved().id, self.folder)
        record = starting.new_record(self.call, harness.id, self.folder, self.size(params))
        args = self.record.lifetime.args if self.record else starting.usual_for(harness, params.usual_args)
        record.lifetime.args = harness.lasting_args(args, record.cwd)
        return record, harness

    def with_account(self, record: Record, harness: Harness, env: dict[str, str]) -> dict[str, str]:
        """The environment in which the new session uses the origin's account."""
        if own := self.record:
            record.launch.account = own.launch.account
            return launch.in_account_of(own, harness, env)
        variables = self.call.parts.history.account_variables(self.saved(), env)
        return launch.use_account(record, harness, variables, env)

    async def as_ancestor(self, how: Literal["fork", "handoff"]) -> Ancestor:
        conversation = self.saved()
        newest = (await self.call.parts.history.entries(conversation, Wanted(limit=1))).entries
        return Ancestor(
            how=how,
            conversation_id=conversation.id,
            harness=conversation.harness,
            title=self.call.board.row(self.session).title if self.session else conversation.title,
            cursor=newest[0].cursor if newest else "",
        )

    def inherited_title(self, how: Literal["fork", "hand-off"]) -> str:
        """Such as "Login (fork 2)". If nobody named the origin it is empty, and the harness gives one."""
        labels = self.session.record.labels if self.session else None
        if labels is None or not (labels.name or labels.inherited_title):
            return ""
        name = one_line(labels.name or re.sub(r" \([^(]*\)$", "", labels.inherited_title), 64)
        return starting.unused_title({each.title for each in self.call.board.sessions.values()}, name, how)

    def running(self) -> Session | None:
        """The row in which it runs now, here or in another terminal of this machine."""
        board, session = self.call.board, self.session
        if session and not session.state.exited:
            return board.row(session)
        conversation = self.conversation.id if self.conversation else None
        conversation = conversation or (launch.conversation_of(session) if session else None)
        if conversation is None:
            return None
        if (holder := launch.session_of(board, conversation)) and not holder.state.exited:
            return board.row(holder)
        rows = (row for row in board.feed.sessions() if row.conversation_id == conversation)
        outside = (row for row in rows if row.scope != LOCAL and row.host == board.host)
        return next((row for row in outside if row.state != "ended" and "resume" not in row.actions), None)


async def find_origin(call: Call, reference: str, *, to_resume: bool = False) -> Origin:
    """It changes nothing, and refuses a reference that could mean two things."""
    history, session = call.parts.history, call.session_if_any(reference)
    is_named = session and (
        reference in ("self", session.record.labels.name) or reference.endswith(session.id)
    )
    if to_resume and session and is_named and session.launched_as.is_agent:
        # Its record is enough, so it comes back whatever state the history is in.
        return Origin(call, call.permitted(session))
    conversation = None if is_named else await history.conversation(reference)
    if session and conversation and session.state.facts.conversation_id != conversation.id:
        message = f"{reference!r} fits a session, {session.id}, and a conversation, {conversation.id}."
        raise Refusal("ambiguous_session", f"{message} Give a whole id.")
    if session := session or launch.session_of(call.board, conversation.id if conversation else reference):
        return Origin(call, call.permitted(session), conversation or await history.of_session(session))
    if conversation is None:
        raise unknown_conversation(reference)
    if not call.caller.is_person:
        raise Refusal("forbidden", "An agent may act only on its own session and on those that it started.")
    return Origin(call, None, conversation)
