"""Who a caller is, and what an agent may not do.

A process that came from an agent has that agent's rights, whatever token it shows. Any other may show a token
to act for that session.
"""

import functools
import hmac
import re
from dataclasses import dataclass, replace

from callboard.core.evidence import AskContent
from callboard.errors import Refusal
from callboard.sessions import prompts
from callboard.sessions.board import Board
from callboard.sessions.lifetime import token_hash
from callboard.sessions.provenance import LEAD_TURNS, Provenance, harnesses_in
from callboard.sessions.session import LiveSession

# Answering any of these can grant something.
FOR_PEOPLE = ("permission", "plan", "dialog")
_COMMAND = re.compile(r"[\s\u200b-\u200f\u2060\ufeff]*[!/]")
_ELSEWHERE = "If you are a person, use a terminal or an editor that no agent started."
_IN_ITS_SHELL = "If you are a person, use another terminal, or bring it back with `fg` and quit it."


@dataclass(frozen=True)
class Caller:
    board: Board
    # The session that it acts for.
    session: LiveSession | None
    # Or the project whose Lead it is.
    lead: str | None = None
    # It was found to be an agent, and stays one if the harness leaves its shell.
    was_agent: bool = False
    # Its shell started it before any harness that runs there.
    was_person: bool = False
    # Why it has no rights at all.
    void: str | None = None
    # Why it is taken for an agent, where a person might not expect that.
    explanation: str | None = None

    @classmethod
    def identify(
        cls, board: Board, token: str | None, provenance: Provenance, *, serves_a_model: bool = False
    ) -> "Caller":
        by_process = cls._by_process(board, provenance)
        if token is None:
            return by_process or cls(board, None)
        by_token = cls._by_token(board, token)
        if by_process:
            return by_process._showing(by_token)
        # The token of a person's shell gives a model only what a harness in that shell has.
        return replace(by_token, was_agent=True) if serves_a_model else by_token._inherited(token, provenance)

    def _showing(self, by_token: "Caller") -> "Caller":
        """An agent's process gains nothing by a token, and loses its rights by a wrong one."""
        if by_token.void:
            return by_token
        if self.void or (by_token.session, by_token.lead) == (self.session, self.lead):
            return self
        void = "CALLBOARD_TOKEN is not that of the session that this process came from. Unset it."
        return Caller(self.board, None, void=void)

    def _inherited(self, token: str, provenance: Provenance) -> "Caller":
        """A person's tmux or editor keeps the token of the session that started it, at no cost to them."""
        if token.partition(".")[0] != (provenance.shell_id or provenance.session_id):
            return self
        if self.void:
            return Caller(self.board, None) if provenance.served_since else self
        return replace(self, was_person=True)

    @classmethod
    def _by_token(cls, board: Board, token: str) -> "Caller":
        if (turn := LEAD_TURNS.get(token_hash(token))) and not turn.is_over:
            return cls(board, None, turn.project)
        session = board.sessions.latest(token.partition(".")[0])
        if session is None or not hmac.compare_digest(session.record.lifetime.token_hash, token_hash(token)):
            void = "CALLBOARD_TOKEN is of no running session. If this terminal outlived one, unset it."
            return cls(board, None, void=void)
        return cls(board, session)

    @classmethod
    def _by_process(cls, board: Board, provenance: Provenance) -> "Caller | None":
        """None if it is no agent's."""
        if provenance.has_exited:
            void = "The process that connected has exited, so nobody can tell whose it was. Connect again."
            return cls(board, None, void=void)
        if turn := provenance.turn:
            return (
                cls(board, None, void="The Lead's turn is over.")
                if turn.is_over
                else cls(board, None, turn.project)
            )
        if provenance.session_id is None:
            return None
        session = board.sessions.latest(provenance.session_id)
        if session and not session.state.exited:
            why = (
                f"This process, or a server or editor that runs it, was started by the agent {session.name}."
            )
            explanation = f"{why} {_ELSEWHERE}" if provenance.is_detached else None
            if session.is_a_persons_shell and not provenance.is_detached:
                explanation = f"A harness runs in the shell {session.name}. {_IN_ITS_SHELL}"
            return cls(board, session, was_agent=True, explanation=explanation)
        # The agent can't have asked for a pane that was opened after its end.
        if (provenance.served_since or 0) > (session.state.since if session else 0):
            return None
        agent = f"the agent {session.name}" if session else "an agent"
        why = f"This process, or an editor that runs it, was started by {agent}, whose session has ended."
        return cls(board, None, void=f"{why} {_ELSEWHERE} In tmux, a new window will do.")

    @functools.cached_property
    def is_person(self) -> bool:
        """A shell that a person opened has their rights, except while a harness runs in it."""
        if (session := self.session) is None:
            return not (self.lead or self.void)
        if self.was_agent or not session.is_a_persons_shell:
            return False
        return self.was_person or not harnesses_in(self.board, session)

    def require_identity(self) -> None:
        if self.void:
            raise Refusal("bad_token", self.void)

    def require_person(self, verb: str) -> None:
        if not self.is_person:
            raise Refusal("forbidden", f"`{verb}` is for people, and this call came from an agent's session.")

    def owns(self, session_id: str) -> bool:
        """Its own session and its descendants. What a person started from its shell is not among them."""
        session = self.board.sessions.latest(session_id)
        if self.lead:
            # It has none of its own, and a person confirms all that it does to those of its project.
            return session is not None and session.record.place.project == self.lead
        while session is not None and self.session is not None:
            if session.id == self.session.id:
                return True
            record = session.record
            session = (
                None if record.launch.by_person else self.board.sessions.get(record.launch.parent_id or "")
            )
        return False

    def require_owner(self, session_id: str) -> None:
        if self.lead and not self.owns(session_id):
            raise Refusal("forbidden", "The Lead may act only on what Callboard runs in its project.")
        if not (self.owns(session_id) or self.is_person):
            raise Refusal(
                "forbidden", "An agent may act only on its own session and on those that it started."
            )

    def require_may_answer(self, target: LiveSession, content: AskContent) -> None:
        if (content.kind in FOR_PEOPLE or content.ours) and not self.is_person:
            raise Refusal(
                "forbidden", f"Only a person can answer a {content.kind}, and this call came from an agent."
            )
        self.require_owner(target.id)

    def require_may_prompt(self, text: str) -> None:
        """A harness runs a line that starts with `!` unasked, and one with `/` can change its settings."""
        if _COMMAND.match(text) and not self.is_person:
            message = (
                "An agent's prompt may not start with ! or /, which a harness takes for a person's command."
            )
            raise Refusal("forbidden", f"{message} Put some words first.")

    def require_may_report(self, target: LiveSession) -> None:
        """A state replaces the last, so another's permission would become a question, or let keys in."""
        asks = target.state.asks
        contents = [each.content for each in asks.open.values()] + [
            each.content for each in asks.expected.values()
        ]
        kind = next((content.kind for content in contents if content.kind in FOR_PEOPLE), None)
        if kind and target is not self.session and not self.is_person:
            raise Refusal(
                "forbidden", f"Session {target.name} is at a {kind}, which only a person can settle."
            )

    def require_may_type(self, target: LiveSession) -> None:
        """Keys can answer the dialog that is there, or the one that a turn is about to show."""
        if self.is_person:
            return
        target.look()
        if prompts.shows_dialog(target) or target.state.has_rules:
            message = "An agent may not press keys in a harness or at a dialog. Use `send` or `answer`."
            raise Refusal("forbidden", message)
