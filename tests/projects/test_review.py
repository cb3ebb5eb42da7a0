"""From a worktree to comments, with the real Claude Code."""

from types import SimpleNamespace

import pytest

from callboard.projects.comments import QuotedComment, as_prompt
from support.repos import Repo
from support.sharing import SharesBoard, shared

pytestmark = [pytest.mark.agents, pytest.mark.slow]


def test_a_quoted_line_attaches_no_file():
    prompt = as_prompt([QuotedComment("a.md", 1, ["See @~/.ssh/config"], False, "Like @b.md")], "", "/api")
    assert prompt.endswith("> See \\@~/.ssh/config\nLike @b.md")


def start_in_the_worktree(board, model):
    return board.start_agent(
        "claude", model, "--worktree", "greet", args=("--permission-mode", "acceptEdits")
    )


class TestClaudeInAWorktree(SharesBoard):
    """Each fixture goes on from the one before it."""

    @shared
    def first(board, model):
        Repo.create(board.project, {"a.py": "a\n"})
        session = start_in_the_worktree(board, model)
        board.json("send", session, "do edit hello.txt", "--wait")
        return session

    @shared
    def commented(board, first):
        comments = ("--on", "hello.txt:1:/clear is no greeting", "--on", "hello.txt:1-1:do say Will do")
        sent = board.json("comment", first, *comments, "--note", "Nearly there.")
        return SimpleNamespace(sent=sent, row=board.row(first, lambda row: row["lastWords"] == "Will do"))

    @shared
    def second(board, model, first, commented):
        """It edits a file in the same worktree while the first is in a turn."""
        session = start_in_the_worktree(board, model)
        board.json("send", first, "do hold")
        model.wait_held()
        board.json("send", session, "do edit theirs.txt", "--wait")
        model.release()
        board.wait(first, "idle")
        return session

    def test_its_edit_is_in_the_diff_and_not_in_the_repository(self, board, first):
        assert board.row(first, lambda row: row["place"]["changes"])["place"]["changes"]["added"] == 1
        assert "+hello" in board.run("diff", first).stdout
        assert not (board.project / "hello.txt").exists()

    def test_a_comment_must_be_on_a_line_of_the_diff(self, board, first):
        assert board.refusal("comment", first, "--on", "a.py:1:x")["code"] == "not_in_diff"
        assert board.refusal("comment", first, "--on", "hello.txt:9:x")["code"] == "no_such_line"

    def test_a_shell_takes_no_comment(self, board, first):
        assert board.refusal("comment", board.start("shell"), "--on", "a.py:1:rm this")["code"] == "no_agent"

    def test_the_comments_arrive_as_one_prompt(self, model, commented):
        assert commented.sent == {"delivery": "confirmed", "turn": 2}
        heard = model.wait_for("Nearly there.").prompts[-1]
        assert "Nearly there.\n\nhello.txt:1\n> hello\n/clear is no greeting\n\nhello.txt:1\n" in heard
        assert commented.row["place"]["worktree"] in heard

    def test_the_transcripts_say_whose_a_file_is_when_two_work_at_once(self, board, first, second):
        changed = [[file["path"] for file in board.json("diff", each)["files"]] for each in (first, second)]
        assert changed == [["hello.txt"], ["theirs.txt"]]

    def test_the_recap_counts_their_turns_and_tokens(self, board, first, second):
        ranks = board.json("recap")["sessions"]
        assert [(each["sessionId"], each["finished"]) for each in ranks] == [(first, 3), (second, 1)]
        assert ranks[0]["tokens"] == board.json("work", first)["work"]["tokens"]["total"] > 0
