"""A row of agents-cli as one of our sessions."""

from typing import Literal

from callboard.core.asks import ASKING, BLOCKING, OpenAsk
from callboard.core.card import draft_card
from callboard.core.model import Ask, Background, Session, State, Task
from callboard.core.order import moment
from callboard.core.place import Place
from callboard.core.rows import ask_row, prose, without_terminal
from callboard.core.text import one_line, readable, shortened
from callboard.core.work import Made, Work
from callboard.sources.agents_cli.asks import content_of, seconds_of
from callboard.sources.agents_cli.fleet import Agent, ReceivedItem
from callboard.sources.agents_cli.wire import Job, Millis, Pending, Row, Text

# `phase` is coarser: it calls an unknown state idle. Its `waiting` means that it asks.
_BY_STATUS: dict[Text, State] = {
    "running": "working",
    "queued": "starting",
    "input_required": "asks",
    "idle": "idle",
    "unknown": "unknown",
}
_BY_PHASE: dict[Text, State] = {"running": "working", "waiting": "asks", "idle": "idle"}
_STATUS_WORDS: dict[Text, str] = {
    "queued": "Queued",
    "crashed": "Crashed",
    "abandoned": "Abandoned",
    "orphaned": "Orphaned",
}
_CONTEXT_CHIPS: dict[Text, str] = {"teams": "Team", "cloud": "Cloud", "headless": "Headless"}
MOST_ITEMS = 100


def own_state(agent: Agent, *, answered: bool) -> State:
    """The state by the row alone, which may go on asking for many seconds after its answer."""
    row = agent.row
    if agent.has_ended:
        return "ended"
    state = _BY_STATUS.get(row.status) or _BY_PHASE.get(row.phase, "unknown")
    if state == "asks" and answered:
        return "working"
    return "waiting" if state == "idle" and background(row) else state


def ask_of(agent: Agent, received: ReceivedItem, *, answering: bool) -> Ask:
    ask = OpenAsk(
        key=agent.key_of(received),
        origin="request",
        content=content_of(received.item, agent.row),
        opened_at=agent.device.our_time(seconds_of(received.item.opened_at), received.at),
        answering=answering,
    )
    return ask_row(agent.id, ask)


def session_of(agent: Agent, asks: list[Ask], *, answered: bool, host: str, mark: str) -> Session:
    row, kinds = agent.row, {ask.kind for ask in asks}
    state = (
        "asks" if kinds & ASKING else "blocked" if kinds & BLOCKING else own_state(agent, answered=answered)
    )
    asked, said = request(row), last_words(row)
    active_at = moment(_when(agent, row.last_activity_ms or row.started_at_ms))
    return without_terminal(
        id=agent.id,
        title=title(row) or one_line(asked or row.kind or "Agent", 80),
        host=host,
        cwd=readable(shortened(row.cwd or "", 4096)),
        state=state,
        since=asks[0].opened_at if asks else active_at,
        card=draft_card(
            mark=mark,
            line=one_line(said or asked, 300),
            status="" if asks else _STATUS_WORDS.get(row.status, ""),
            chips=_chips(agent),
        ),
        harness=name(row.kind),
        pid=row.pid,
        started_at=moment(_when(agent, row.started_at_ms or row.last_activity_ms)),
        conversation_id=row.session_id or None,
        request=asked,
        last_words=said,
        model=name(row.model),
        checklist=checklist(row),
        background=[] if state == "ended" else background(row),
        actions=_actions(agent),
        account=name(row.account_label),
        place=Place(project_name=name(row.confirmed_project) or "", branch=name(row.branch)),
        work=Work(made=_made(row)),
    )


def carry_over(row: Session, before: Session) -> None:
    """The stream tells of no turns, so they are counted from one row to the next."""
    was_at_work = before.state in ("working", "waiting", "asks")
    row.turn = before.turn + (row.state == "working" and not was_at_work)
    row.unseen = row.state == "idle" and (was_at_work or before.unseen)
    if row.state == before.state == "working":
        row.state_since = before.state_since


def title(row: Row) -> str:
    return one_line(row.title or row.label or row.topic or "", 80)


def request(row: Row) -> str:
    return prose((row.request and row.request.text) or row.last_user_message or "")


def last_words(row: Row) -> str:
    return prose(row.last_agent_line or row.preview or "")


def checklist(row: Row) -> list[Task]:
    items = row.todos.items[:MOST_ITEMS] if row.todos else []
    return [Task.of(at, one_line(each.content or "", 200), each.status) for at, each in enumerate(items, 1)]


def background(row: Row) -> list[Background]:
    pending = row.pending or Pending()
    kinds: dict[Literal["subagent", "command"], list[Job]] = {
        "subagent": pending.subagents,
        "command": pending.shells + pending.monitors,
    }
    return [
        Background(id=name(job.id) or "", kind=kind, text=one_line(job.description or job.id or "", 200))
        for kind, jobs in kinds.items()
        for job in jobs[:MOST_ITEMS]
    ]


def _chips(agent: Agent) -> list[str]:
    row, received = agent.row, agent.attention
    chips = [
        received and received.item.urgency == "urgent" and "Urgent",
        row.rate_limited and not agent.has_ended and "Rate limited",
        row.ticket and name(row.ticket.id),
        _CONTEXT_CHIPS.get(row.context),
        "agents-cli",
    ]
    return [chip for chip in chips if isinstance(chip, str)]


def _made(row: Row) -> list[Made]:
    pr = row.pr
    if not (pr and pr.url and pr.url.startswith("https://")):
        return []
    words = f"#{pr.number} {pr.title or ''}" if pr.number else pr.title or pr.url
    return [Made(kind="pull-request", title=one_line(words, 200), url=one_line(pr.url, 2000))]


def _actions(agent: Agent) -> list[str]:
    if not agent.row.session_id:
        return []
    first = ["resume"] * (agent.row.resumable is not False) if agent.has_ended else ["stop"]
    return [*first, "fork", "favourite", "hide"]


def _when(agent: Agent, millis: Millis) -> float:
    return agent.device.our_time(millis / 1000 if millis else None, agent.received_at)


def name(text: Text) -> str | None:
    return one_line(text, 200) if text else None
