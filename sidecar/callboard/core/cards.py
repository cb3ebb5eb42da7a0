"""What a card says and where it stands: decided once, for every client."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import PurePath
from typing import Literal

from msgspec import structs

from callboard.core.asks import OpenAsk
from callboard.core.model import Ask, AskKind, Card, Choice, Session, State, Urgency
from callboard.core.record import Record
from callboard.core.text import one_line, readable, shortened

DETAIL_BYTES = 16 * 1024
WORDS_LIMIT = 4000

_KINDS: tuple[AskKind, ...] = (
    "permission",
    "question",
    "plan",
    "declared",
    "dialog",
    "failure",
    "limit",
    "stall",
    "review",
)
_URGENCIES: tuple[Urgency, ...] = ("high", "normal", "low")
_URGENCY: dict[AskKind, Urgency] = {"failure": "normal", "limit": "normal", "stall": "low", "review": "low"}
_LOOKS: dict[State, tuple[Literal["red", "green", "yellow", "none"], str]] = {
    "starting": ("green", "Starting"),
    "working": ("green", "Working"),
    "waiting": ("green", "Waiting for its background work"),
    "asks": ("red", "Asks"),
    "blocked": ("red", "Blocked"),
    "idle": ("none", "Idle"),
    "unknown": ("none", "State unknown"),
    "ended": ("none", "Ended"),
}


@dataclass(frozen=True, slots=True)
class Context:
    """What a row needs that is not in the record."""

    host: str
    label: str
    mark: str
    argv: list[str]
    busy: bool
    muted: bool
    stops_at: float | None
    warnings: list[str]


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(round(seconds, 3), UTC)


def ask_row(session_id: str, ask: OpenAsk) -> Ask:
    need = ask.need
    urgency = need.urgency or _URGENCY.get(need.kind, "high")
    detail = readable(need.detail[: DETAIL_BYTES + 1]).encode()
    return Ask(
        key=ask.key,
        session_id=session_id,
        kind=need.kind,
        urgency=urgency,
        opened_at=moment(ask.opened_at),
        text=_prose(need.text),
        detail=detail[:DETAIL_BYTES].decode(errors="ignore"),
        detail_format=need.detail_format,
        clipped=len(detail) > DETAIL_BYTES or len(need.detail) > DETAIL_BYTES,
        choices=_choices(need.choices),
        multi_select=need.multi_select,
        free_text=need.free_text,
        questions=[
            structs.replace(each, text=_prose(each.text), choices=_choices(each.choices))
            for each in need.questions
        ],
        resets_at=need.resets_at,
        answering=ask.answering,
        order=f"{_URGENCIES.index(urgency)}{_rising(ask.opened_at)}{_KINDS.index(need.kind)}{ask.key}",
    )


def session_row(record: Record, asks: list[Ask], context: Context) -> Session:
    tracker, facts = record.tracker, record.tracker.facts
    return Session(
        id=record.id,
        name=record.name,
        title=one_line(record.name or facts.title or facts.request or context.label, 80),
        harness=record.guest or record.harness,
        host=context.host,
        cwd=record.cwd,
        argv=context.argv,
        pid=record.process.pid if record.process else None,
        state=tracker.state,
        state_since=moment(tracker.since),
        started_at=moment(record.started_at),
        exit_code=tracker.exit_code,
        conversation_id=facts.conversation_id,
        request=_prose(facts.request),
        last_words=_prose(facts.last_words),
        unseen=tracker.unseen,
        turn=tracker.turn,
        cols=record.cols,
        rows=record.rows,
        parent_id=record.parent_id,
        model=facts.model,
        context_tokens=facts.context_tokens,
        context_window=facts.context_window,
        checklist=[structs.replace(each, text=one_line(each.text, 200)) for each in facts.checklist],
        background=[structs.replace(each, text=one_line(each.text, 200)) for each in tracker.background],
        queued=[one_line(prompt.text, 200) for prompt in record.queue],
        skips_approvals=facts.skips_approvals,
        busy=context.busy,
        muted=context.muted,
        restorable=record.restorable,
        stops_at=moment(context.stops_at) if context.stops_at else None,
        card=_card(record, asks, context),
    )


def _card(record: Record, asks: list[Ask], context: Context) -> Card:
    tracker = record.tracker
    folder = one_line(PurePath(record.cwd).name or record.cwd, 80)
    tone, status = _LOOKS[tracker.state]
    if asks:
        group, label, order = "move", "Your move", "0" + min(ask.order for ask in asks)
    elif tracker.state == "ended":
        group, label, order = "ended", "Ended", "3" + _falling(tracker.since)
        if record.restorable or record.stopped:
            status = "Interrupted" if record.restorable else "Stopped"
        elif tracker.exit_code:
            status = f"Exited with code {tracker.exit_code}"
    elif tracker.state == "idle" and tracker.unseen:
        group, label, order = "finished", "Finished", "1" + _rising(tracker.since)
        tone, status = "yellow", "Finished"
    else:
        group, label = f"folder:{record.cwd}", folder
        order = f"2{folder.casefold()} {record.cwd} {_rising(record.started_at)}"
        if tracker.state == "unknown" and not tracker.has_rules:
            status = "Running"
    return Card(
        group=group,
        group_label=label,
        order=order + record.id,
        tone=tone,
        status=status,
        mark=context.mark,
        where=folder,
        line=one_line(_line(record), 300),
        chips=_chips(record, context),
        warnings=[*record.warnings.values(), *context.warnings],
    )


def _line(record: Record) -> str:
    tracker, facts = record.tracker, record.tracker.facts
    own = tracker.records.get("")
    reported = own.msg if own and own.state != "blocked" else ""
    return (reported or facts.request) if tracker.in_turn else (facts.last_words or reported)


def _chips(record: Record, context: Context) -> list[str]:
    tracker, facts = record.tracker, record.tracker.facts
    own = tracker.records.get("")
    chips = ["Skips approvals"] if facts.skips_approvals else []
    if facts.checklist:
        chips.append(f"{sum(task.status == 'done' for task in facts.checklist)}/{len(facts.checklist)}")
    elif own and own.progress is not None:
        chips.append(f"{own.progress}%")
    for kind, noun in (("subagent", "subagent"), ("command", "background command")):
        if count := sum(each.kind == kind for each in tracker.background):
            chips.append(f"{count} {noun}{'s' * (count > 1)}")
    if any(prompt.after_limit for prompt in record.queue):
        chips.append("Continues at reset")
    elif record.queue:
        chips.append(f"{len(record.queue)} queued")
    if facts.context_window and facts.context_tokens and facts.context_tokens * 2 >= facts.context_window:
        chips.append(f"{100 * facts.context_tokens // facts.context_window}% context")
    return chips + ["Muted"] * context.muted


def _choices(choices: list[Choice]) -> list[Choice]:
    return [
        structs.replace(each, label=one_line(each.label, 300), description=one_line(each.description, 500))
        for each in choices
    ]


def _prose(text: str) -> str:
    return readable(shortened(text, WORDS_LIMIT))


def _rising(seconds: float) -> str:
    return f"{round(seconds * 1000):014d}"


def _falling(seconds: float) -> str:
    return _rising(10**11 - seconds)
