"""One agent that runs in another terminal, and the row that tells of it."""

import secrets
from dataclasses import dataclass, field

from callboard.core.asks import OpenAsk
from callboard.core.card import draft_card
from callboard.core.evidence import AskContent
from callboard.core.model import Ask, Session, State
from callboard.core.order import moment
from callboard.core.place import Place
from callboard.core.rows import ask_row, without_terminal
from callboard.core.text import one_line, readable
from callboard.core.work import Conversation, Work
from callboard.harnesses.catalogue import Harness
from callboard.sources.other_terminals.registries import RegistryEntry


@dataclass(slots=True, eq=False)
class OutsideAgent:
    # Its conversation's.
    id: str
    harness: Harness
    noticed_at: float
    # None while it has saved nothing.
    conversation: Conversation | None = None
    # None once it has gone, and for a harness that never says whether it runs.
    entry: RegistryEntry | None = None
    work: Work = field(default_factory=Work)
    place: Place = field(default_factory=Place)
    state: State | None = None
    since: float = 0
    turn: int = 0
    unseen: bool = False
    hidden: bool = False
    ask_key: str = ""

    @property
    def cwd(self) -> str:
        return (self.entry and self.entry.sighting.cwd) or (
            self.conversation.cwd if self.conversation else ""
        )

    @property
    def pid(self) -> int | None:
        return self.entry.sighting.pid if self.entry else None

    @property
    def written_at(self) -> float:
        return self.conversation.updated_at.timestamp() if self.conversation else 0

    def update_state(self, now: float) -> None:
        """Bring its state in line with its files."""
        sighting = self.entry.sighting if self.entry else None
        in_turn = self.conversation is not None and self.conversation.in_turn
        state: State
        if sighting:
            state = sighting.state or ("working" if in_turn else "idle")
        elif self.harness.driver.registry:
            state = "ended"
        else:
            # At rest and gone leave the same transcript.
            state = "working" if in_turn else "unknown"
        told = sighting.state_since if sighting else 0
        if state == self.state and told <= self.since:
            return
        was_in_turn = self.state in ("working", "asks")
        self.turn += state == "working" and not was_in_turn
        self.unseen = state == "idle" and (self.state == "working" or self.unseen)
        self.since = told or (now if self.state else self.written_at or now)
        self.state, self.ask_key = state, f"{self.id}-{secrets.token_hex(3)}"

    def asks(self) -> list[Ask]:
        if self.state != "asks" or not self.entry:
            return []
        what = one_line(self.entry.sighting.waits_for, 200)
        content = AskContent(kind="dialog", text=f"It waits in its own terminal{': ' if what else ''}{what}")
        ask = OpenAsk(key=self.ask_key, origin="report", content=content, opened_at=self.since)
        return [ask_row(self.id, ask)]

    def row(self, host: str) -> Session:
        saved, sighting = self.conversation, self.entry.sighting if self.entry else None
        request, last_words = (readable(saved.request), readable(saved.last_words)) if saved else ("", "")
        started_at = (sighting and sighting.started_at) or (saved and saved.started_at.timestamp())
        return without_terminal(
            id=self.id,
            title=one_line((saved and saved.title) or request or self.harness.label, 80),
            host=host,
            cwd=self.cwd,
            state=self.state or "unknown",
            since=moment(self.since),
            card=draft_card(
                mark=self.harness.spec.mark,
                line=one_line(request if self.state in ("working", "asks") else last_words, 300),
                status="At rest, or closed" if self.state == "unknown" else "",
                harness_label=self.harness.label,
                chips=["Another terminal"],
            ),
            harness=self.harness.id,
            argv=[self.harness.id],
            pid=self.pid,
            started_at=moment(started_at or self.noticed_at),
            conversation_id=self.id,
            request=request,
            last_words=last_words,
            unseen=self.unseen,
            turn=self.turn,
            model=saved.model if saved else None,
            actions=self._actions(),
            account=self.entry.account.name if self.entry else saved.account if saved else None,
            hidden=self.hidden,
            place=self.place,
            work=self.work,
        )

    def _actions(self) -> list[str]:
        may_be_over = self.state in ("ended", "unknown")
        on_its_transcript = ["log", "fork", "handoff"] if self.conversation else []
        return ["hide", *on_its_transcript, *["resume"] * may_be_over, *["rm"] * (self.state == "ended")]
