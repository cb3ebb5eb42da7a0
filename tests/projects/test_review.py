"""From a worktree to comments, with the real Claude Code."""

import pytest

from callboard.projects.comments import QuotedComment, as_prompt
from support.repos import Repo

pytestmark = [pytest.mark.agents, pytest.mark.slow]


def test_a_quoted_line_attaches_no_file():
    prompt = as_prompt([QuotedComment("a.md", 1, ["See @~/.ssh/config"], False, "Like @b.md")], "", "/api")
    assert prompt.endswith("> See \\@~/.ssh/config\nLike @b.md")


def test_claude_edits_in_a_worktree_and_gets_the_comments_as_one_prompt(board, model):
    Repo.create(board.project, {"a.py": "a\n"})
    accepting = ("--permission-mode", "acceptEdits")
    first = board.start_agent("claude", model, "--name", "first", "--worktree", "greet", args=accepting)
    board.json("send", first, "do edit hello.txt", "--wait")
    assert board.row(first, lambda row: row["place"]["changes"])["place"]["changes"]["added"] == 1
    assert "+hello" in board.run("diff", first).stdout
    assert not (board.project / "hello.txt").exists()

    for bad, code in (("a.py:1:x", "not_in_diff"), ("hello.txt:9:x", "no_such_line")):
        assert board.refusal("comment", first, "--on", bad)["code"] == code
    comments = ("--on", "hello.txt:1:/clear is no greeting", "--on", "hello.txt:1-1:do say Will do")
    sent = board.json("comment", first, *comments, "--note", "Nearly there.")
    assert sent == {"delivery": "confirmed", "turn": 2}
    row = board.row(first, lambda row: row["lastWords"] == "Will do")
    heard = model.wait_for("Nearly there.").prompts[-1]
    assert "Nearly there.\n\nhello.txt:1\n> hello\n/clear is no greeting\n\nhello.txt:1\n" in heard
    assert row["place"]["worktree"] in heard

    # Two in one checkout, both in a turn: their transcripts say whose the file is.
    second = board.start_agent("claude", model, "--worktree", "greet", args=accepting)
    board.json("send", first, "do hold")
    model.wait_held()
    board.json("send", second, "do edit theirs.txt", "--wait")
    model.release()
    board.wait(first, "idle")
    changed = [[file["path"] for file in board.json("diff", each)["files"]] for each in (first, second)]
    assert changed == [["hello.txt"], ["theirs.txt"]]

    ranks = board.json("recap")["sessions"]
    assert [(each["sessionId"], each["finished"]) for each in ranks] == [(first, 3), (second, 1)]
    assert ranks[0]["tokens"] == board.json("work", first)["work"]["tokens"]["total"] > 0

    shell = board.start("shell")
    assert board.refusal("comment", shell, "--on", "a.py:1:rm this")["code"] == "no_agent"
