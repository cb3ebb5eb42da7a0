"""What each session got done."""

from datetime import UTC, datetime, timedelta

import pytest

from callboard.activity import recap
from callboard.activity.recap import Merged, SessionTally
from callboard.core.activity import Activity
from support.repos import Repo, ScriptedAgent
from support.sharing import SharesBoard, shared

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)


def tally(story, until=60):
    """From words such as `-5:asks`: a minute, counted from noon, and a state, `merged` or `down`."""
    events = [
        Activity(
            at=NOON + timedelta(minutes=int(minute)),
            kind="merged" if state == "merged" else "state",
            details={"state": "ended", "endUnknown": True} if state == "down" else {"state": state},
        )
        for minute, state in (word.split(":") for word in story.split())
    ]
    found = recap.of_session("s", events, NOON, NOON + timedelta(minutes=until))
    return found.finished, len(found.merged), found.worked_seconds / 60, found.waited_seconds / 60


@pytest.mark.parametrize(
    ("story", "finished_merged_worked_waited"),
    [
        ("0:starting 1:idle", (0, 0, 0, 0)),
        ("0:working 5:asks 25:working 30:waiting 40:idle", (1, 0, 20, 20)),
        ("-30:asks 10:working 12:merged 15:idle", (1, 1, 5, 10)),
        ("-30:asks", (0, 0, 0, 60)),
        ("0:working 5:blocked 20:idle", (0, 0, 5, 15)),
        ("0:working 5:ended", (0, 0, 5, 0)),
        ("0:working 2:idle 3:working 50:down", (1, 0, 2, 0)),
        ("10:working 20:asks 5:working 30:idle", (1, 0, 20, 0)),
        ("0:working 1:idle 50:working", (1, 0, 11, 0)),
    ],
)
def test_turns_and_waits_are_counted_from_the_start_of_the_stretch(story, finished_merged_worked_waited):
    assert tally(story) == finished_merged_worked_waited


def test_the_first_rule_that_tells_two_apart_decides_and_is_named():
    sessions = [
        SessionTally(session_id="twin", finished=1, tokens=5),
        SessionTally(session_id="costly", finished=1, tokens=9, cost_usd=2, persona="tester"),
        SessionTally(session_id="busy", finished=9, cost_usd=1, persona="tester"),
        SessionTally(session_id="other twin", finished=1, tokens=5),
        SessionTally(session_id="merger", merged=[Merged(title="Fix")]),
    ]
    assert [(each.rank, each.session_id, each.reason) for each in recap.ranked(sessions)] == [
        (1, "merger", "More pull requests merged"),
        (2, "busy", "More turns finished"),
        (3, "twin", ""),
        (3, "other twin", "Fewer tokens used"),
        (5, "costly", ""),
    ]
    personas = [
        (each.persona, each.sessions, each.finished, each.cost_usd) for each in recap.by_persona(sessions)
    ]
    assert personas == [(None, 3, 2, None), ("tester", 2, 10, 3)]


def finish_twice_and_ask(board):
    """`busy` finishes two turns and is removed, `asking` waits in another project, and a third is idle."""
    repo = Repo.create(board.project, {"a": "a\n"})
    busy, asking = (
        ScriptedAgent(board, repo.path, name="busy"),
        ScriptedAgent(board, board.home, name="asking"),
    )
    ScriptedAgent(board, repo.path)
    for state in ("working", "done", "working", "done"):
        busy.report(state)
    asking.report("blocked")
    busy.rpc.call("stop", session=busy.id)
    busy.rpc.call("rm", session=busy.id)
    return asking


@pytest.mark.slow
class TestARecap(SharesBoard):
    @shared
    def asking(board):
        return finish_twice_and_ask(board)

    def test_it_outlives_the_session(self, board, asking):
        first, _ = board.json("recap")["sessions"]
        assert (first["title"], first["projectName"], first["listed"]) == ("busy", "project", False)
        assert (first["finished"], first["waitedSeconds"]) == (2, 0)

    def test_it_counts_a_wait_that_goes_on(self, board, asking):
        meanwhile = datetime.now(UTC).isoformat()
        _, second = board.json("recap")["sessions"]
        assert (second["title"], second["rank"], second["costUsd"]) == ("asking", 2, None)
        assert second["waitedSeconds"] > 0
        (later,) = asking.rpc.call("recap", since=meanwhile)["sessions"]
        assert later["sessionId"] == asking.id and later["waitedSeconds"] > 0

    def test_it_is_printed_for_one_project_with_how_it_ranks(self, board, asking):
        shown = board.run("recap", "--since", "1h", "--project", ".").stdout
        assert "busy" in shown and "asking" not in shown
        assert "Ranked by: more pull requests merged; then" in shown

    @pytest.mark.parametrize("since", ["soon", "2999-01-01"])
    def test_its_start_must_be_a_time_in_the_past(self, board, since):
        assert board.refusal("recap", "--since", since)["code"] == "bad_time"


@pytest.mark.slow
def test_the_time_that_a_machine_was_down_is_no_wait(board):
    finish_twice_and_ask(board)
    board.power_off()
    assert [each["title"] for each in board.json("recap")["sessions"]] == ["busy"]
