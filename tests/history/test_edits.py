"""Which of a transcript's steps are edits, and when they were made."""

from datetime import UTC, datetime, timedelta

from callboard.history import summary
from support.transcripts import Transcript


def test_the_harnesss_own_plan_is_something_made_and_no_changed_file(library):
    talk = Transcript(library.home, cwd="/home/ada/.local/share/worktrees/api")
    talk.write(
        talk.prompt("Plan it"),
        talk.creates("/home/ada/.claude/plans/own.md", "1\n2\n3\n"),
        talk.creates(f"{talk.cwd}/docs/plans/shared.md", "1\n"),
    )
    work = library.work(talk.id)
    assert (work.files_changed, work.added) == (1, 1)
    assert [file.path for file in library.of(talk.id, summary.files)] == [f"{talk.cwd}/docs/plans/shared.md"]
    assert [made.title for made in work.made] == ["shared.md", "own.md"]


def test_an_edit_has_the_time_of_its_result_and_not_of_its_call(library):
    start = datetime(2026, 1, 1, tzinfo=UTC)
    talk = Transcript(library.home, at=start)
    talk.write(talk.prompt("Write it"), talk.creates("a.py", "1\n"))
    assert library.entries(talk.id)[-1].at == start + timedelta(seconds=3)
