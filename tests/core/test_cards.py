"""Where a card stands under each grouping and sorting, and what it says."""

from itertools import product

from msgspec import structs

from callboard.core import cards, rows
from callboard.core.card import Groups, Sorts, draft_card
from callboard.core.model import Ask, Task
from callboard.core.order import ask_order, moment
from callboard.core.place import Changes, Place
from callboard.core.role import Limit
from callboard.core.work import Attachment, Made, Work
from callboard.core.work import TestRun as Run

API, WEB = (Place(project=f"/{name}", project_name=name) for name in ("api", "Web"))


def finished(name, state="working", started=0, since=0, ask=None, **fields):
    card = draft_card(mark="$", line="")
    row = rows.without_terminal(
        id=name, title=name, host="here", cwd="/api/src", state=state, since=moment(since), card=card
    )
    row = structs.replace(row, started_at=moment(started), **fields)
    kind, urgency = ask or (None, None)
    asks = ask and [
        Ask(
            key=name,
            session_id=name,
            kind=kind,
            urgency=urgency,
            opened_at=moment(since),
            text="?",
            order=ask_order(urgency, since, kind, name),
        )
    ]
    return structs.replace(row, card=cards.finish(row, asks or []))


def board(sessions, grouping, sorting):
    """As a client arranges them."""
    groups = {}
    for row in sorted(
        sessions, key=lambda row: (getattr(row.card.groups, grouping).order, getattr(row.card.sorts, sorting))
    ):
        groups.setdefault(getattr(row.card.groups, grouping).label, []).append(row.id)
    return groups


def test_every_arrangement_pins_asks_then_blocked_then_finished_and_ends_with_the_ended():
    sessions = [
        finished("gone", "ended", favourite=True),
        finished("busy"),
        finished("done", "idle", unseen=True),
        finished("ready", "idle", ask=("review", "low")),
        finished("failed", "blocked", since=1, ask=("failure", "normal")),
        finished("polite", "asks", since=9, ask=("declared", "low")),
        finished("urgent", "asks", since=5, ask=("permission", "high"), hidden=True),
    ]
    for grouping, sorting in product(Groups.__struct_fields__, Sorts.__struct_fields__):
        assert list(board(sessions, grouping, sorting).values()) == [
            ["urgent", "polite", "failed", "ready"],
            ["done"],
            ["busy"],
            ["gone"],
        ]
    assert [row.card.tone for row in sessions] == ["none", "green", "yellow", "yellow", "red", "red", "red"]
    assert not sessions[-1].card.hidden and finished("quiet", hidden=True).card.hidden


def test_the_rest_go_by_the_grouping_with_favourites_first():
    sessions = [
        finished("c", started=1, since=5, place=API, harness="codex"),
        finished("B", "idle", started=2, since=9, place=API, host="box", scope="ssh:box"),
        finished("a", "waiting", started=3, since=7, place=WEB, harness="codex"),
        finished("star", "starting", started=4, place=API, favourite=True),
    ]
    assert board(sessions, "project", "started") == {"api": ["star", "c", "B"], "Web": ["a"]}
    assert board(sessions, "nothing", "recent") == {"Sessions": ["star", "B", "a", "c"]}
    assert board(sessions, "nothing", "title") == {"Sessions": ["star", "a", "B", "c"]}
    assert list(board(sessions, "state", "title")) == ["Working", "Waiting", "Idle"]
    assert list(board(sessions, "host", "title")) == ["box", "here"]
    assert list(board(sessions, "harness", "title")) == ["codex", "Other programs"]
    # What 0.1.0 promised of these.
    assert {(row.card.group, row.card.where) for row in sessions} == {("folder:/api/src", "src")}


def test_a_card_says_where_it_runs_and_what_came_of_it_and_can_be_finished_twice():
    shots = [Made(kind="image", title=name, path=f"/{name}") for name in ("one", "one", "two")]
    work = Work(
        made=[Made(kind="pull-request", title="Fix", url="https://example.com/a/b/pull/412"), *shots],
        attachments=[
            Attachment(kind="image", name=name, path=path)
            for name, path in (("x", None), ("y", "/y"), ("z", "/z"))
        ],
        last_test=Run(command="pytest", status="failed"),
    )
    place = structs.replace(API, branch="fix/\u202elogin", changes=Changes(files=2, added=84, removed=12))
    tasks = [Task.of(1, "", "completed"), Task.of(2, "", "pending")]
    row = finished("a", work=work, place=place, checklist=tasks, host="box", scope="ssh:box")
    assert row.card.whereabouts == "api · fix/<U+202E>login · box"
    assert row.card.chips == ["#412", "+84 −12", "Tests failed", "1/2"]
    assert [tag.opens for tag in row.card.tags] == ["url", "changes", None, None]
    assert [picture.path for picture in row.card.pictures] == ["/one", "/two", "/y"]
    assert cards.finish(row, []) == row.card
    assert finished("b", limit=Limit(minutes=30, cost_usd=2.5)).card.chips == ["Up to 30 min or $2.50"]


def test_the_transcripts_counts_stand_in_only_where_there_is_no_diff():
    work = Work(files_changed=1, added=4)
    assert finished("a", work=work).card.chips == ["+4 −0"]
    assert finished("a", work=work, actions=["diff"]).card.chips == []
