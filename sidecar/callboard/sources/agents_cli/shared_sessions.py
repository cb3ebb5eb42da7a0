"""A session that both Callboard and agents-cli know has one card, and that is Callboard's.

Where our terminal runs a program that we can't read, such as `agents run`, the row is its evidence.
"""

import contextlib
import json
from pathlib import PurePath

import psutil

from callboard.core import evidence as ev
from callboard.core.asks import ASKING, OpenAsk
from callboard.core.feed import Feed
from callboard.core.model import Session
from callboard.errors import Refusal
from callboard.sessions.session import LiveSession
from callboard.sessions.session_list import SessionList
from callboard.sessions.settings import LiveSettings
from callboard.sources.agents_cli import commands, rows
from callboard.sources.agents_cli.answering import Answers
from callboard.sources.agents_cli.asks import content_of
from callboard.sources.agents_cli.deliveries import Deliveries
from callboard.sources.agents_cli.fleet import Agent, Fleet, device_name
from callboard.sources.agents_cli.registry import TERMINAL_PREFIX
from callboard.store.database import Store
from callboard.system import trees

# In the session's memo, the id that agents-cli has for it, which a later sidecar must know too.
_AGENT_ID = "agents_cli"
# And the arguments of `agents` that resume the last one.
_RESUME_ARGS = "agents_cli.resume"
_REQUEST = "agents-cli:"


def is_relayed(ask: OpenAsk) -> bool:
    return ask.request_id.startswith(_REQUEST)


def conversation_of(row: Session) -> str | None:
    return row.conversation_id or commands.resumed_by(row.argv)


class SharedSessions:
    def __init__(
        self,
        sessions: SessionList,
        settings: LiveSettings,
        feed: Feed,
        store: Store,
        fleet: Fleet,
        answers: Answers,
        here: str,
    ) -> None:
        self._sessions, self._settings, self._feed = sessions, settings, feed
        self._fleet, self._answers, self._here = fleet, answers, here
        self._deliveries = Deliveries(store)
        # The rows that have a terminal of this Callboard or of a host's, by conversation.
        self._conversations: dict[str, Session] = {}
        # By agent: our session's id, and the key of the last item that it was told of.
        self._bound: dict[str, str] = {}
        self._told: dict[str, str] = {}

    def recall(self) -> None:
        for session in self._sessions.values():
            if session.state.exited and _RESUME_ARGS in session.record.memo:
                session.changed()
        for session in self._sessions.live():
            if agent_id := session.record.memo.get(_AGENT_ID):
                self._bound[agent_id] = session.id
        self.mark_unknown()

    def mark_unknown(self) -> None:
        """Their states are unknown now. Their asks stay, so that nothing is typed at a dialog."""
        for session in filter(None, map(self.session_of, self._bound)):
            _signal(session, None)

    def session_of(self, agent_id: str) -> LiveSession | None:
        session = self._sessions.get(self._bound.get(agent_id, ""))
        return session if session and not session.state.exited else None

    def agent_of(self, session: LiveSession) -> Agent | None:
        return self._fleet.find(session.record.memo.get(_AGENT_ID, ""))

    def look_again(self) -> None:
        """Callboard's own rows have changed. Marks the agents that this may concern."""
        ours = [
            row
            for scope in self._feed.scopes.values()
            for row in scope.sessions.values()
            if conversation_of(row) and "attach" in row.actions
        ]
        before = self._conversations
        ours.sort(key=lambda row: row.state != "ended")
        self._conversations = {conversation_of(row) or "": row for row in ours}
        self._fleet.changed.update(
            agent.id
            for agent in self._fleet.agents()
            if (agent.row.session_id in before or agent.row.session_id in self._conversations)
            or (agent.row.terminal_id or agent.row.observer_terminals)
        )

    def sweep(self) -> None:
        """Let go of those that ended while we were not looking."""
        for agent_id in list(self._bound):
            device = self._fleet.devices.get(agent_id.partition(":")[0])
            if device and device.lost is None and not self._fleet.find(agent_id):
                self.release(agent_id)

    def take(self, agent: Agent) -> bool:
        """Whether Callboard has a card for it already. That card gets what the row adds."""
        terminal = self._terminal_of(agent)
        if terminal and not terminal.state.exited and not agent.has_ended:
            self._tell(terminal, agent)
            return True
        self.release(agent.id)
        if terminal and agent.owner == self._here and not agent.has_ended:
            # As a rule it ended with our terminal, and the stream has yet to notice.
            return not _is_running(agent.row.pid)
        ours = self._conversations.get(agent.row.session_id or "")
        if ours is None or agent.has_ended:
            return ours is not None
        return ours.id not in self._sessions and self._is_shown_by_host(agent, ours)

    def _is_shown_by_host(self, agent: Agent, ours: Session) -> bool:
        """An ask that the host's card can't have is worth a second card for as long as it is open."""
        if received := self._answers.waiting(agent):
            is_unheard = ours.state == "ended" or (ours.stale and ours.state != "asks")
            if received.item.kind == "declared" or is_unheard:
                return False
        its_terminal = TERMINAL_PREFIX + ours.id.removeprefix(f"{ours.host}:")
        return ours.state != "ended" or agent.row.terminal_id == its_terminal

    def release(self, agent_id: str) -> None:
        session = self.session_of(agent_id)
        self._bound.pop(agent_id, None)
        self._told.pop(agent_id, None)
        if session and session.record.memo.get(_AGENT_ID) == agent_id:
            session.remember(_AGENT_ID, None)
            self._withdraw(session, but=None)
            if not session.state.has_rules:
                session.observe(ev.Learned(background=[], checklist=[]))
                _signal(session, "idle")
                _signal(session, None)

    def _terminal_of(self, agent: Agent) -> LiveSession | None:
        row, sessions = agent.row, self._sessions
        is_here = agent.owner == self._here
        ours = self._conversations.get(row.session_id or "")
        if is_here and ours and ours.state != "ended" and ours.id in sessions:
            return sessions[ours.id]
        claims = [
            each.terminal_id
            for each in row.observer_terminals or []
            if device_name(each.device or "") == self._here
        ]
        for claim in filter(None, [*claims, row.terminal_id if is_here else None]):
            session = sessions.get(claim.removeprefix(TERMINAL_PREFIX))
            if session and claim.startswith(TERMINAL_PREFIX) and not self._is_nested(agent, session):
                return session
        return None

    def _is_nested(self, agent: Agent, session: LiveSession) -> bool:
        """An agent that our session's agent started has inherited the terminal's id."""
        row, process = agent.row, session.record.lifetime.process
        if process and row.pid == process.pid and agent.owner == self._here:
            return False
        if session.state.has_rules:
            conversation = session.state.facts.conversation_id
            return bool(conversation and row.session_id and conversation != row.session_id)
        known = self.agent_of(session)
        has_another = known is not None and known.id != agent.id and not known.has_ended
        return has_another or row.context in ("teams", "headless")

    def _tell(self, session: LiveSession, agent: Agent) -> None:
        if self._bound.get(agent.id) != session.id:
            self.release(agent.id)
        self._bound[agent.id] = session.id
        session.remember(_AGENT_ID, agent.id)
        # Its ask comes first, so that a turn which ends at a question is not announced as finished.
        self._relay(session, agent)
        if not session.state.has_rules:
            self._describe(session, agent)
            self._note_resume_args(session, agent)
        if (
            agent.device.lost is None
            and self._deliveries.consider(session, agent)
            and session.state.has_rules
        ):
            # This is the reply to it, and no prompt is typed at an open ask.
            self._withdraw(session, but=None)

    def _describe(self, session: LiveSession, agent: Agent) -> None:
        row, state = agent.row, session.state
        facts = {
            "title": rows.title(row),
            "request": rows.request(row),
            "last_words": rows.last_words(row),
            "model": rows.name(row.model),
            "checklist": rows.checklist(row),
            "background": rows.background(row),
        }
        if any(getattr(state.facts, name) != value for name, value in facts.items()):
            session.observe(ev.Learned(**facts))  # type: ignore[arg-type]
        said = "unknown" if agent.device.lost else rows.own_state(agent, answered=True)
        if said in ("idle", "waiting"):
            _signal(session, "done" if state.in_turn or state.phases.get("events") == "done" else "idle")
        else:
            _signal(session, "working" if said == "working" else None)

    def _note_resume_args(self, session: LiveSession, agent: Agent) -> None:
        record, command = session.record, self._settings.config.agents_cli.command
        is_agents = (
            record.launch.harness is None and PurePath(record.lifetime.args[0]).name == PurePath(command).name
        )
        if is_agents and agent.row.resumable is not False:
            with contextlib.suppress(Refusal):
                session.remember(_RESUME_ARGS, json.dumps(commands.resume(agent)))

    def _relay(self, session: LiveSession, agent: Agent) -> None:
        """Of a harness that we read ourselves, only what was declared to agents-cli is news."""
        received = self._answers.waiting(agent)
        if received is None or (session.state.has_rules and received.item.kind != "declared"):
            self._withdraw(session, but=None)
            return
        key, content = received.item.key, content_of(received.item, agent.row)
        self._withdraw(session, but=key)
        if ask := session.state.asks.for_request(_REQUEST + key):
            answering = key in self._answers.under_way
            if (ask.content, ask.answering) != (content, answering):
                session.observe(ev.AskRequested(id=ask.request_id, content=content, answering=answering))
        elif self._told.get(agent.id) != key:
            shown = content.kind in ASKING and content.kind != "declared"
            session.observe(ev.AskRequested(id=_REQUEST + key, content=content, shown=shown))
        self._told[agent.id] = key

    def _withdraw(self, session: LiveSession, *, but: str | None) -> None:
        for ask in list(filter(is_relayed, session.state.asks.open.values())):
            if (key := ask.request_id.removeprefix(_REQUEST)) != but:
                session.observe(ev.Closed(key=ask.key, resolution=self._answers.resolution(key)))


def resume_on_rerun(session: LiveSession) -> None:
    """Its ended card is the conversation's too, so to run it again must not start a new one."""
    record = session.record
    if session.state.exited and (words := record.memo.get(_RESUME_ARGS)):
        session.remember(_RESUME_ARGS, None)
        resuming = [record.lifetime.args[0], *json.loads(words)]
        if commands.resumed_by(record.lifetime.args) != commands.resumed_by(resuming):
            session.lifetime.run_again_with(resuming)


def _is_running(pid: int | None) -> bool:
    try:
        return pid is not None and trees.is_alive(psutil.Process(pid))
    except (psutil.Error, ValueError, OverflowError):
        return False


def _signal(session: LiveSession, phase: ev.Phase | None) -> None:
    if not session.state.has_rules and session.state.phases.get("events") != phase:
        session.observe(ev.Signalled(channel="events", phase=phase))
