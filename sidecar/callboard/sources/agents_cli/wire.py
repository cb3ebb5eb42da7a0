"""What agents-cli says, as far as we use it. Any field may be missing, and unknown ones are skipped."""

import contextlib
from typing import Any, TypeVar

import msgspec
from msgspec import Raw

from callboard.core.wire import decode_leniently

Text = str | None
# Since the epoch, and sometimes fractional.
Millis = float | None


class Foreign(msgspec.Struct, rename="camel", gc=False):
    """These make no cycles, and a big reset must not feed the garbage collector."""


class Option(Foreign):
    id: Text = None
    label: Text = None
    description: Text = None
    delivery_key: Text = None


class Question(Foreign):
    text: Text = None
    context: Text = None


class Attention(Foreign):
    key: str = ""
    session_id: str = ""
    kind: Text = None
    state: Text = None
    opened_at: Text = None
    question: Question | None = None
    choices: list[Option] | None = None
    reply_capability: Text = None
    safe_default: Text = None
    urgency: Text = None


class Request(Foreign):
    text: Text = None


class Todo(Foreign):
    content: Text = None
    status: Text = None


class Todos(Foreign):
    items: list[Todo] = []


class Job(Foreign):
    id: Text = None
    description: Text = None


class Pending(Foreign):
    subagents: list[Job] = []
    shells: list[Job] = []
    monitors: list[Job] = []


class Observer(Foreign):
    device: Text = None
    terminal_id: Text = None


class Recovery(Foreign):
    args: list[str] = []


class TabDelivery(Foreign):
    """Text that the owner of the session's terminal is to type."""

    id: str
    session_id: str
    text: str
    at: str
    enter: bool = True


class PullRequest(Foreign):
    url: Text = None
    number: int | None = None
    title: Text = None


class Ticket(Foreign):
    id: Text = None


class Row(Foreign):
    """Its `host` is left out: that is the terminal application."""

    row_key: str = ""
    session_id: Text = None
    # The harness.
    kind: Text = None
    machine: Text = None
    source_device: Text = None
    context: Text = None
    previous: bool | None = None
    resumable: bool | None = None
    recovery: Recovery | None = None
    pid: int | None = None
    pid_alive: bool | None = None
    cwd: Text = None
    confirmed_project: Text = None
    branch: Text = None
    model: Text = None
    account_label: Text = None
    status: Text = None
    phase: Text = None
    rate_limited: bool | None = None
    pending: Pending | None = None
    started_at_ms: Millis = None
    last_activity_ms: Millis = None
    title: Text = None
    label: Text = None
    topic: Text = None
    request: Request | None = None
    last_user_message: Text = None
    last_agent_line: Text = None
    preview: Text = None
    question: Question | None = None
    plan: Text = None
    todos: Todos | None = None
    pr: PullRequest | None = None
    ticket: Ticket | None = None
    terminal_id: Text = None
    observer_terminals: list[Observer] | None = None
    delivery: TabDelivery | None = None


class Envelope(Foreign):
    """Rows stay undecoded, so that a reset can be read in slices, and one bad row spoils no other."""

    v: Any = None
    type: str = ""
    stream_id: str = ""
    sequence: int = 0
    scope: str = ""
    captured_at: Millis = None
    row_key: str = ""
    agents: list[Raw] | None = None
    agent: Raw = Raw(b"null")
    # A list in a reset, and else one item.
    attention: Raw = Raw(b"null")
    status: Text = None
    reason: Text = None
    error: Any = None


class Receipt(Foreign):
    """What `agents feed answer` prints."""

    status: Text = None
    delivery: Text = None
    code: Text = None
    reason: Text = None
    attempt: Text = None


class Health(Foreign):
    reachable: bool | None = None
    load_percent: float | None = None
    mem_free_bytes: float | None = None


class Placement(Foreign):
    auto_launch_enabled: bool | None = None
    auto_launch_preferred: bool | None = None


class Listed(Foreign):
    """An entry of `agents devices list --json`."""

    name: str = ""
    auto_skip: Text = None
    config: Placement | None = None
    health: Health | None = None


Shape = TypeVar("Shape", bound=Foreign)


def tolerantly(data: Raw | bytes, shape: type[Shape]) -> Shape | None:
    """A field of an unexpected type costs only that field. None for what is no JSON object."""
    # It may have 64 MiB, so it is copied only if it has to be mended.
    with contextlib.suppress(ValueError, msgspec.DecodeError, RecursionError):
        return decode_leniently(Raw(data), shape)
    try:
        return decode_leniently(bytes(data).decode(errors="replace"), shape)
    except (ValueError, msgspec.DecodeError, RecursionError):
        return None


def items(data: Raw | bytes) -> list[Raw] | None:
    """None for what is no JSON array."""
    try:
        return msgspec.json.decode(data, type=list[Raw])
    except (msgspec.DecodeError, RecursionError):
        return None
