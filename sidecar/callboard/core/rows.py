"""The rows that clients see: from the record of a session that runs here, or for one that does not."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from msgspec import structs

from callboard.core.api_errors import in_words
from callboard.core.asks import OpenAsk
from callboard.core.card import Card, draft_card
from callboard.core.model import Ask, AskKind, Choice, Session, State, Urgency
from callboard.core.order import ask_order, moment
from callboard.core.record import Record
from callboard.core.text import one_line, readable, shortened

DETAIL_BYTES = 16 * 1024
WORDS_LIMIT = 4000

_URGENCY: dict[AskKind, Urgency] = {"failure": "normal", "limit": "normal", "stall": "low", "review": "low"}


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
    windows: list[str]


def ask_row(session_id: str, ask: OpenAsk, further_choices: Sequence[str] = ()) -> Ask:
    """`further_choices` are the ids that its harness's permissions may have besides the usual three."""
    content = ask.content
    choices = (
        _with_digits(content.choices, further_choices) if content.kind == "permission" else content.choices
    )
    urgency = "low" if ask.is_picker else content.urgency or _URGENCY.get(content.kind, "high")
    detail = readable(content.detail[: DETAIL_BYTES + 1]).encode()
    return Ask(
        key=ask.key,
        session_id=session_id,
        kind=content.kind,
        urgency=urgency,
        opened_at=moment(ask.opened_at),
        text=prose(content.text),
        detail=detail[:DETAIL_BYTES].decode(errors="ignore"),
        detail_format=content.detail_format,
        clipped=len(detail) > DETAIL_BYTES or len(content.detail) > DETAIL_BYTES,
        choices=_choices(choices),
        multi_select=content.multi_select,
        free_text=content.free_text,
        questions=[
            structs.replace(each, text=prose(each.text), choices=_choices(each.choices))
            for each in content.questions
        ],
        resets_at=content.resets_at,
        answering=ask.answering,
        quiet=ask.quiet or ask.is_picker,
        order=ask_order(urgency, ask.opened_at, content.kind, ask.key),
    )


def title(record: Record, label: str) -> str:
    facts = record.state.facts
    return one_line(
        record.labels.name or record.labels.inherited_title or facts.title or facts.request or label, 80
    )


def session_row(record: Record, context: Context) -> Session:
    state, facts = record.state, record.state.facts
    return Session(
        id=record.id,
        name=record.labels.name,
        title=title(record, context.label),
        harness=record.foreground.guest or record.launch.harness,
        host=context.host,
        cwd=record.cwd,
        argv=context.argv,
        pid=record.lifetime.process.pid if record.lifetime.process else None,
        state=state.name,
        state_since=moment(state.since),
        started_at=moment(record.launch.started_at),
        exit_code=state.exit_code,
        conversation_id=facts.conversation_id,
        request=prose(facts.request),
        last_words=prose(facts.last_words),
        unseen=state.unseen,
        turn=state.turn,
        cols=record.terminal.cols,
        rows=record.terminal.rows,
        parent_id=record.launch.parent_id,
        model=facts.model,
        context_tokens=facts.context_tokens,
        context_window=facts.context_window,
        checklist=[structs.replace(each, text=one_line(each.text, 200)) for each in facts.checklist],
        background=[structs.replace(each, text=one_line(each.text, 200)) for each in state.background],
        queued=[one_line(prompt.text, 200) for prompt in record.queued_prompts],
        unsent=[one_line(prompt.text, 200) for prompt in record.unsent_prompts],
        skips_approvals=facts.skips_approvals,
        busy=context.busy,
        muted=context.muted,
        restorable=record.lifetime.restorable,
        stops_at=moment(context.stops_at) if context.stops_at else None,
        card=_card(record, context),
        actions=_actions(record),
        account=record.labels.account_name,
        persona=record.launch.persona,
        limit=record.budget.limit if record.budget else None,
        context=record.labels.context,
        status_line=record.labels.status_line,
        favourite=record.labels.favourite,
        hidden=record.labels.hidden,
        windows=context.windows,
        place=record.place,
        work=record.work,
    )


def without_terminal(
    session_id: str, *, title: str, host: str, cwd: str, state: State, since: datetime, card: Card
) -> Session:
    """For what runs out of our sight. Its source replaces the other fields that it knows."""
    return Session(
        id=session_id,
        name=None,
        title=title,
        harness=None,
        host=host,
        cwd=cwd,
        argv=[],
        pid=None,
        state=state,
        state_since=since,
        started_at=since,
        exit_code=None,
        conversation_id=None,
        request="",
        last_words="",
        unseen=False,
        turn=0,
        cols=0,
        rows=0,
        parent_id=None,
        model=None,
        context_tokens=None,
        context_window=None,
        checklist=[],
        background=[],
        queued=[],
        skips_approvals=False,
        busy=state not in ("idle", "unknown", "ended"),
        muted=False,
        restorable=False,
        stops_at=None,
        card=card,
    )


def _card(record: Record, context: Context) -> Card:
    return draft_card(
        mark=context.mark,
        line=one_line(_line(record), 300),
        status=_status(record),
        harness_label=context.label if record.foreground.guest or record.launch.harness else "",
        chips=_chips(record),
        warnings=[*record.warnings.values(), *_unsent_warnings(record), *context.warnings],
    )


def _unsent_warnings(record: Record) -> list[str]:
    return [
        f"A prompt is kept unsent: “{one_line(prompt.text, 60)}”. {prompt.unsent} "
        "Send it again, or take it back from the queue."
        for prompt in record.unsent_prompts[:1]
    ]


def _status(record: Record) -> str:
    """Where the state alone would mislead."""
    state = record.state
    if state.exited and (record.lifetime.restorable or record.lifetime.stopped):
        return "Interrupted" if record.lifetime.restorable else "Stopped"
    return "Running" if state.name == "unknown" and not state.has_rules else ""


def _line(record: Record) -> str:
    state, facts = record.state, record.state.facts
    own = state.records.get("")
    reported = own.msg if own and own.state != "blocked" else ""
    if own and own.state == "error":
        reported = in_words(reported)
    return (reported or facts.request) if state.in_turn else (facts.last_words or reported)


def _chips(record: Record) -> list[str]:
    own = record.state.records.get("")
    reports_progress = own and own.progress is not None and not record.state.facts.checklist
    chips = [f"{own.progress}%"] if own and reports_progress else []
    queued, unsent = record.queued_prompts, record.unsent_prompts
    if any(prompt.after_limit for prompt in queued):
        chips.append("Continues at reset")
    elif queued:
        chips.append(f"{len(queued)} queued")
    if unsent:
        chips.append(f"{len(unsent)} unsent")
    return chips


def _actions(record: Record) -> list[str]:
    state = record.state
    actions = ["attach", "text", "rename", "favourite", "hide"]
    actions += ["resume", "rm"] if state.exited else ["send", "type", "stop", "relaunch", "mute"]
    actions += ["diff"] * bool(record.place.repository)
    actions += ["log"] * bool(state.facts.conversation_id or record.labels.ancestor)
    return actions + ["fork", "handoff"] * bool(state.facts.conversation_id)


def _with_digits(choices: list[Choice], further: Sequence[str]) -> list[Choice]:
    """A digit means the same on every permission of a harness, whichever choices this one has."""
    ids = list(dict.fromkeys(["allow", "allow-always", "deny", *further]))[:9]
    digits = {choice_id: digit for digit, choice_id in enumerate(ids, 1)}
    numbered = [structs.replace(each, digit=digits.get(each.id, 0)) for each in choices]
    return sorted(numbered, key=lambda choice: choice.digit or 10)


def _choices(choices: list[Choice]) -> list[Choice]:
    return [
        structs.replace(each, label=one_line(each.label, 300), description=one_line(each.description, 500))
        for each in choices
    ]


def prose(text: str) -> str:
    return readable(shortened(text, WORDS_LIMIT))
