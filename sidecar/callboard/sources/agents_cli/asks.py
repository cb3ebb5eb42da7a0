"""An attention item as one of our asks, and an answer to it as arguments of `agents feed answer`."""

import contextlib
from datetime import UTC, datetime
from typing import Any

from callboard.core.answers import Answer
from callboard.core.evidence import AskContent
from callboard.core.model import AskKind, Choice, Urgency
from callboard.errors import Refusal
from callboard.sources.agents_cli.wire import Attention, Option, Row

# With the text for an item that has none. Any other kind waits at something that only its terminal shows.
_KINDS: dict[str | None, tuple[AskKind, str]] = {
    "question": ("question", "It has a question"),
    "permission": ("permission", "It asks for permission"),
    "plan_review": ("plan", "Its plan is ready"),
    "declared": ("declared", "It needs you"),
    "failure": ("failure", "The turn failed"),
    "stall": ("stall", "It has stalled"),
    "review": ("review", "Its pull request is ready"),
}
_URGENCY: dict[str | None, Urgency] = {"urgent": "high", "high": "high", "normal": "normal", "low": "low"}
# Scripts rely on our ids, whatever the source.
_IDS: dict[AskKind, dict[str, str]] = {
    "permission": {"approve": "allow", "approve-session": "allow-always"},
    "plan": {"send-back": "revise"},
}


def content_of(item: Attention, row: Row) -> AskContent:
    """Its memo has all that an answer needs, because the ask of a terminal of ours outlives the stream."""
    kind, text = _KINDS.get(item.kind, ("dialog", "It may be waiting. Look at its terminal"))
    options = [each for each in item.choices or [] if each.id]
    is_answerable = kind != "dialog" and item.reply_capability != "none"
    choices = [
        Choice(
            id=_our_id(kind, each, position),
            label=each.label or each.id or "",
            description=each.description or "",
        )
        for position, each in enumerate(options if is_answerable else [], 1)
    ]
    question = item.question or row.question
    is_plan = kind == "plan" and bool(row.plan)
    notes = [
        row.plan if is_plan else question.context if question else None,
        "" if is_answerable else "\n".join(f"- {each.label or each.id}" for each in options),
        f"Its default: {item.safe_default}" if item.safe_default else "",
    ]
    return AskContent(
        kind=kind,
        text=(question and question.text) or text,
        detail="\n\n".join(note for note in notes if note),
        detail_format="markdown" if is_plan else "text",
        choices=choices,
        free_text=is_answerable and kind not in _IDS,
        urgency=_URGENCY.get(item.urgency),
        memo={"key": item.key, "picks": {ours.id: _pick(options, at) for at, ours in enumerate(choices)}},
    )


def _our_id(kind: AskKind, option: Option, position: int) -> str:
    return _IDS[kind].get(option.id or "", option.id or "") if kind in _IDS else str(position)


def _pick(options: list[Option], at: int) -> list[str]:
    """Two labels can have one id, which picks the first. A later one goes as the text that it stands for."""
    option = options[at]
    if any(earlier.id == option.id for earlier in options[:at]):
        return ["--text", option.delivery_key or option.label or ""]
    return ["--choice", option.id or ""]


def in_our_ids(content: AskContent, choice: list[str]) -> list[str]:
    """agents-cli's own ids are taken as well."""
    picks: dict[str, Any] = content.memo["picks"]
    theirs = {value: ours for ours, (flag, value) in picks.items() if flag == "--choice"}
    return [each if each in picks else theirs.get(each, each) for each in choice]


def answer_words(content: AskContent, given: Answer) -> list[str]:
    flag, value = content.memo["picks"][given.picked] if given.picked else ("--text", given.text)
    if "\0" in value:
        raise Refusal("bad_answer", "agents-cli can't take an answer with a NUL character.")
    return [f"{flag}={value}"] if value.startswith("-") else [flag, value]


def seconds_of(iso: str | None) -> float | None:
    with contextlib.suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(iso or "")
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return None
