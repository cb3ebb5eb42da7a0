"""Evidence in, state and asks out. All that it knows is plain data, so it can be stored and replayed."""

from typing import assert_never

from msgspec import UNSET, field, structs

from callboard.core import evidence as ev
from callboard.core import standard_asks, status_report
from callboard.core import state as table
from callboard.core.asks import Asks, Showing
from callboard.core.evidence import AT_DIALOG, AskContent, Evidence, Looked, Phase, Source
from callboard.core.facts import Facts
from callboard.core.model import Background, State
from callboard.core.status_report import Report
from callboard.core.wire import Wire

# In seconds.
START_TIMEOUT = 20  # a starting program whose screen is still for this long is waiting for something
BLANK_TIMEOUT = 90  # one that has drawn nothing yet may just be slow
CUT_SHORT = 3  # a turn that ends this soon after Esc or a denial did not finish
AFTERMATH = 2  # the end of background work usually starts one more turn

_AT_REST = ("idle", "done", "error")


class SessionState(Wire, kw_only=True):
    asks: Asks
    stall_after: float = 600
    has_rules: bool = False
    has_input_box: bool = False

    # What the sources last said.
    records: dict[str, Report] = {}
    phases: dict[Source, Phase] = {}
    look: Looked = field(default_factory=Looked)
    facts: Facts = field(default_factory=Facts)
    heard: bool = False
    # Its hooks or events were heard in this run, and are not any more.
    fell_silent: bool = False
    exited: bool = False
    exit_code: int | None = None

    # What follows from it.
    phase: Phase | None = None
    starting: bool = False
    awaits_prompt: bool = False
    in_turn: bool = False
    # A hook said that the turn is over. A report of `working` is about its background work, then.
    resting: bool = False
    turn: int = 0
    words_turn: int = 0
    finish_owed: bool = False
    finishes: int = 0
    unseen: bool = False
    name: State = field(name="state", default="unknown")
    reason: str = ""
    since: float = 0
    active_at: float = 0
    cut_at: float = 0
    # Someone has pressed a key since the last failure.
    typed_since_failure: bool = False
    background_at: float = 0
    # When a `Tick` would change something.
    due: float | None = None

    def observe(self, evidence: Evidence, now: float) -> None:
        if self.exited and not isinstance(evidence, ev.Seen | ev.ClockJumped):
            return
        if self.background:
            self.background_at = now
        self._take(evidence, now)
        self._follow_phase(now)
        timers = [] if self.exited else [self._settle_asks(now), self._watch_for_stall(now)]
        lingering = now < self.background_at + AFTERMATH and self.name == "waiting"
        if lingering and not self.background:
            timers.append(self.background_at + AFTERMATH)
        if self.starting and now < self._start_deadline:
            timers.append(self._start_deadline)
        self.due = min((timer for timer in timers if timer is not None), default=None)
        self._decide(now, background=lingering or bool(self.background))

    @property
    def background(self) -> list[Background]:
        """What the harness told us of, or else the program's own records."""
        if self.exited:
            return []
        return self.facts.background or [
            Background(id=record.id, kind="subagent", text=record.title or record.msg or record.id)
            for record in self.records.values()
            if record.id and record.state == "working"
        ]

    @property
    def is_unheard(self) -> bool:
        """Hooks or events would have told us something by now."""
        return self.fell_silent or (self.finishes > 0 and not self.heard)

    @property
    def _start_deadline(self) -> float:
        return self.active_at + (START_TIMEOUT if self.look.last_lines else BLANK_TIMEOUT)

    def _take(self, evidence: Evidence, now: float) -> None:
        match evidence:
            case ev.Reported(report=report):
                is_news = self.records.get(report.id) != report
                if is_news:
                    self._stir(now)
                if not (self.has_rules or report.id) and report.state == self.phase:
                    self._take_repeat(report, now, is_news=is_news)
                status_report.apply(self.records, report)
                own = self.records.get("")
                self._set_phase("report", own.state if own and own.state != "clear" else None)
                self.resting &= self.phases.get("report") in ("working", AT_DIALOG)
                if report.state == "clear":
                    self.facts.background = [each for each in self.facts.background if each.id != report.id]
            case ev.Signalled():
                self._stir(now)
                self.fell_silent = evidence.phase is None and (self.heard or self.fell_silent)
                self.heard = evidence.phase is not None
                self.resting = evidence.phase == "done" and bool(self.background)
                self._set_phase(evidence.source, evidence.phase)
            case ev.Looked():
                self._take_look(evidence, now)
            case ev.AskRequested():
                self.asks.add_request(evidence, now)
            case ev.AskWithdrawn():
                if ask := self.asks.for_request(evidence.id):
                    self.asks.end(ask, now)
            case ev.Failed():
                self._fail(evidence.content, now)
            case ev.Learned():
                self.facts.add(evidence)
                if evidence.last_words is not UNSET:
                    self.words_turn = self.turn
            case ev.Typed():
                if evidence.cancels or self.name == "asks":
                    self.cut_at = now
                self.typed_since_failure |= not evidence.is_click
                self.asks.touch(now)
            case ev.Answering():
                self.asks.open[evidence.key].answering = True
                self.cut_at = now if evidence.ends_turn else 0
            case ev.Confirming():
                self.asks.open[evidence.key].content = structs.replace(evidence.content, pointer="")
            case ev.Closed():
                self.active_at = now
                if ask := self.asks.open.get(evidence.key):
                    self.asks.close(ask, evidence.resolution)
            case ev.FirstPrompt():
                self.awaits_prompt = evidence.pending
            case ev.Seen():
                self.unseen = False
            case ev.Replaced():
                self._start_over(now)
                self.has_rules, self.has_input_box = evidence.has_rules, evidence.has_input_box
                self.starting = evidence.has_rules
            case ev.Exited():
                self.asks.close_all("ended")
                self._start_over(now)
                self.exited, self.exit_code = True, evidence.code
            case ev.ClockJumped(by=by):
                self._move_times(by)
            case ev.Tick():
                pass
            case _:
                assert_never(evidence)

    def _move_times(self, by: float) -> None:
        """A night's sleep is no stall, but it is a night's wait. So ages move only when time goes back."""
        self.active_at, self.cut_at, self.background_at = (
            at and at + by for at in (self.active_at, self.cut_at, self.background_at)
        )
        self.since += min(by, 0)
        self.asks.move_times(by)

    def _take_repeat(self, report: Report, now: float, *, is_news: bool) -> None:
        """A script that is run twice ends twice, with nothing said in between."""
        if report.state == "error":
            self._fail(standard_asks.failure(report), now)
        self.finish_owed |= report.state == "done" and is_news

    def _start_over(self, now: float) -> None:
        self.asks.close_all("ended")
        self.records, self.phases, self.look, self.facts.background = {}, {}, Looked(), []
        self.heard = self.resting = self.in_turn = self.finish_owed = self.starting = False
        self.active_at, self.background_at, self.fell_silent = now, 0, False

    def _stir(self, now: float) -> None:
        self.active_at = now
        self.asks.close_all("cleared", "stall")

    def _take_look(self, look: Looked, now: float) -> None:
        before, self.look = self.look, look
        if look.fingerprint != before.fingerprint:
            self._stir(now)
        seen: dict[Source, Phase | None] = {"title": look.title, "screen": look.screen}
        for source, phase in seen.items():
            # Hooks tell of moments, and none fires on Esc: a later change that can be seen outdates them.
            changed = phase in ("idle", "working") and phase != self.phases.get(source)
            if changed and (phase == "working") != (self.phases.get("hooks") == "working"):
                self.phases.pop("hooks", None)
            self._set_phase(source, phase)
        if look.topic and look.topic != before.topic:
            self.facts.title = look.topic
        if look.failure and look.failure != before.failure:
            self._fail(look.failure, now)

    def _set_phase(self, source: Source, phase: Phase | None) -> None:
        if phase is None:
            self.phases.pop(source, None)
        else:
            self.phases[source] = phase

    def _follow_phase(self, now: float) -> None:
        """Turns begin and end as the strongest source changes its word."""
        source = table.strongest(self.phases)
        before, self.phase = self.phase, self.phases[source] if source else None
        if self.resting and self.phase == "working":
            self.phase = "done"
        if self.starting:
            ready = self.phase not in (None, AT_DIALOG) and (
                self.look.draft is not None or not self.has_input_box
            )
            given_up = now >= self._start_deadline and not self._is_stuck_starting(now)
            self.starting = not (ready or given_up or self.phase == "working")
        if self.phase == before:
            return
        # A busy program reports only its latest state, so a quick turn may never say `working`.
        skipped = self.has_rules and source == "report" and before in _AT_REST and not self.resting
        if not self.in_turn and (self.phase == "working" or (skipped and self._implies_a_turn())):
            self._begin_turn(now)
        if self.phase == "error":
            own = self.records.get("")
            if not self.asks.of("failure"):
                self._fail(standard_asks.failure(own), now)
            self.in_turn = False
        elif self.phase in ("idle", "done"):
            # A title or a screen can't tell a finished turn from an interrupted one. The keys can.
            presumed = source in ("title", "screen") and self.in_turn and now > self.cut_at + CUT_SHORT
            self.finish_owed |= self.phase == "done" or presumed
            self.in_turn = False
        # A harness may take back its report at a click or a scroll, and looking must change nothing.
        only_looked = self.has_rules and source == "report" and not self.typed_since_failure
        if before == "error" and self.phase != AT_DIALOG and not (only_looked and self.phase == "idle"):
            self.asks.close_all("cleared", "failure")

    def _implies_a_turn(self) -> bool:
        ready = not self.starting and not any(record.id for record in self.records.values())
        return ready and self.phase in (AT_DIALOG, "done", "error")

    def _begin_turn(self, now: float) -> None:
        self.in_turn = self.facts.resumable = True
        self.turn += 1
        self.unseen = self.finish_owed = self.awaits_prompt = self.asks.last_was_picker = False
        self.active_at = now
        self.asks.close_all("cleared", "failure")

    def _fail(self, content: AskContent, now: float) -> None:
        content = standard_asks.of_failure(content, takes_prompts=self.has_rules)
        # Several sources tell of one failure, and the one that knows it for a limit knows most.
        for ask in self.asks.of("failure"):
            if ask.content.kind != "limit" or content.resets_at:
                ask.content = content
            return
        self.typed_since_failure = False
        self.asks.add("failure", content, now)

    def _is_stuck_starting(self, now: float) -> bool:
        still = self.starting and now >= self._start_deadline
        return still and self.phase in (None, AT_DIALOG) and bool(self.look.last_lines)

    def _settle_asks(self, now: float) -> float | None:
        # An event stream can be ahead of the screen, which may show an answered dialog after the turn.
        detailed = self.heard and (self.in_turn or "events" in self.phases)
        # In a turn, only a program that says when it asks can show that a dialog is none of its own.
        reports_waits = table.strongest(self.phases) in ("report", "events")
        works_on = self.phase == "working" and reports_waits
        screen = Showing(
            dialog=self.look.dialog,
            awaits_dialog=self.look.holds_dialog
            or (self.look.draft is not None and self.look.screen != AT_DIALOG),
            has_rules=self.has_rules,
            expects_requests=detailed,
            reports_waits=reports_waits,
            by_person=self.look.follows_keys and (works_on or not self.in_turn),
        )
        return self.asks.settle(self._blocked(now), screen, now)

    def _blocked(self, now: float) -> dict[str, AskContent]:
        """Who says that the program waits, with the ask to open if nobody says more."""
        records = [record for record in self.records.values() if record.state == "blocked"]
        if not self.has_rules:
            return {record.id: standard_asks.reported(record, alone=len(records) == 1) for record in records}
        # A harness shows one dialog at a time, however many of its records tell of it.
        if records:
            name, text = f"report:{records[0].id}", records[0].msg
        elif self.phase == AT_DIALOG or self._is_stuck_starting(now):
            name, text = "phase", ""
        else:
            return {}
        return {name: standard_asks.unread_dialog(text, self.look.last_lines)}

    def _watch_for_stall(self, now: float) -> float | None:
        if not self.in_turn or self.phase is None:
            self.asks.close_all("cleared", "stall")
            return None
        if self.asks.open:
            # Time spent waiting for a person doesn't count.
            self.active_at = now
            return None
        if now < self.active_at + self.stall_after:
            return self.active_at + self.stall_after
        self.asks.add("stall", standard_asks.stall(self.look.last_lines), now)
        return None

    def _decide(self, now: float, *, background: bool) -> None:
        situation = table.Situation(
            exited=self.exited,
            open_kinds={ask.content.kind for ask in self.asks.open.values()},
            starting=self.starting or (self.awaits_prompt and (self.phase is not None or not self.has_rules)),
            phase=self.phase,
            in_turn=self.in_turn,
            background=background,
        )
        state, self.reason = table.decide(situation)
        if state != self.name or not self.since:
            self.name, self.since = state, now
        if state == "idle" and self.finish_owed and not self.asks.candidates:
            self.finish_owed, self.unseen = False, True
            self.finishes += 1
        elif state == "blocked":
            self.finish_owed = False
