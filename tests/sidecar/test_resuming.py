"""Accounts, and bringing sessions back, with a toy. `tests/harnesses/` has the real agents."""

import json
import shutil
from pathlib import Path

import psutil
import pytest

from callboard.harnesses.catalogue import Catalogue
from support import toy
from support.board import is_running
from support.sharing import SharesBoard, shared


def process(board, session):
    return psutil.Process(board.show(session)["pid"])


def names(board, harness):
    return [account["name"] for account in board.json("accounts", "list", harness)["accounts"]]


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("claude --disallowedTools Bash Edit --verbose prompt", "--disallowedTools Bash Edit --verbose"),
        ("claude --model opus prompt --resume abc", "--model opus"),
        (
            "claude --model=opus prompt --dangerously-skip-permissions more",
            "--model=opus --dangerously-skip-permissions",
        ),
        ("codex resume abc --search prompt -i a.png b.png -m x", "--search -m x"),
        ("gemini -i prompt -s more", "-s"),
    ],
)
def test_a_resume_keeps_every_flag_and_no_prompt(tmp_path, given, kept):
    harness, *args = given.split()
    assert Catalogue({}).get(harness).lasting_args(args, str(tmp_path)) == kept.split()


def add_account(board, *words):
    """Returns its folder."""
    return Path(board.json("accounts", "add", *words)["account"]["folder"])


@pytest.mark.slow
class TestAccounts(SharesBoard):
    """Each test that changes an account adds one of its own."""

    @shared
    def folder(board):
        """That of the toy's account `work`."""
        board.configure(toy.CONFIG)
        (folder := add_account(board, "toy", "work")).joinpath("sign-in").touch()
        return folder

    def test_a_new_folder_is_private(self, folder):
        assert folder.stat().st_mode & 0o777 == 0o700

    def test_a_bad_name_or_folder_is_refused(self, board, folder):
        for code, *args in (
            ("name_taken", "add", "toy", "work"),
            ("name_taken", "add", "toy", "default"),
            ("bad_name", "add", "toy", "../up"),
            ("bad_name", "remove", "codex", "default"),
            ("folder_taken", "add", "toy", "twin", "--folder", folder),
            ("folder_taken", "add", "codex", "twin", "--folder", "~/.codex"),
            ("no_folder", "add", "toy", "file", "--folder", folder / "sign-in"),
            ("unsupported", "add", "shell", "work"),
            ("unknown_account", "rename", "toy", "play", "x"),
        ):
            assert board.refusal("accounts", *args)["code"] == code, args
        assert board.refusal("start", "toy", "--account", "play")["code"] == "unknown_account"

    def test_the_account_goes_over_the_callers_variable(self, board, folder):
        session = board.start("toy", "--account", "work", "--clean-env", env={"TOY_HOME": "/other"})
        assert process(board, session).environ()["TOY_HOME"] == str(folder)
        usual = board.start("toy", "--account", "default", env={"TOY_HOME": "/other"})
        assert "TOY_HOME" not in process(board, usual).environ() and board.show(usual)["account"] is None

    def test_a_renamed_one_takes_its_sessions_and_its_folder_along(self, board, folder):
        own, session = add_account(board, "toy", "old"), board.start("toy", "--account", "old")
        board.json("accounts", "rename", "toy", "old", "new")
        assert board.show(session)["account"] == "new"
        assert add_account(board, "toy", "old") != own

    def test_they_outlive_the_sidecar(self, board, folder):
        add_account(board, "codex", "Büro", "--folder", "~/Büro")
        before = names(board, "toy")
        board.json("restart")
        assert "work" in before and (names(board, "toy"), names(board, "codex")) == (
            before,
            ["default", "Büro"],
        )
        assert str(board.home / "Büro") in board.run("accounts").stdout

    def test_one_is_removed_once_its_sessions_have_ended_and_they_still_have_its_folder(self, board, folder):
        before = names(board, "toy")
        (own := add_account(board, "toy", "job")).joinpath("sign-in").touch()
        session = board.start("toy", "--account", "job")
        assert board.refusal("accounts", "remove", "toy", "job")["code"] == "running"
        board.json("stop", session)
        board.json("accounts", "remove", "toy", "job")
        assert names(board, "toy") == before and (own / "sign-in").exists()
        board.json("resume", session)
        assert process(board, session).environ()["TOY_HOME"] == str(own)


@pytest.mark.slow
class TestBringingASessionBack(SharesBoard):
    def test_there_must_be_one(self, board):
        assert board.refusal("reopen")["code"] == "nothing_closed"
        assert board.refusal("resume", "nothing")["code"] == "unknown_session"

    def test_a_fork_or_a_hand_off_needs_a_conversation(self, board, start_toy):
        session = start_toy()
        for verb, *more in (["fork"], ["handoff", "toy"]):
            assert board.refusal(verb, session, *more)["code"] == "no_conversation"

    def test_a_busy_one_is_relaunched_in_place_only_by_force(self, board, start_toy):
        session = start_toy("--name", "busy", "--prompt", "work", args=["--yolo"], ready=False)
        old = board.wait(session, "working")["pid"]
        assert board.refusal("relaunch", "busy")["code"] == "busy"
        again = board.json("relaunch", "busy", "--force", env={"FRESH": "yes"})["session"]
        assert (again["id"], again["name"], is_running(old)) == (session, "busy", False)
        assert process(board, session).cmdline()[-2:] == ["--resumed", "--yolo"]
        assert process(board, session).environ()["FRESH"] == "yes"

    def test_three_resumes_at_once_start_it_once(self, board, start_toy):
        board.json("stop", session := start_toy())
        racing = [board.popen("resume", session, "--json") for _ in range(3)]
        results = [json.loads(each.communicate()[0]) for each in racing]
        assert sorted(result["started"] for result in results) == [False, False, True]
        assert len({result["session"]["pid"] for result in results}) == 1

    def test_a_relaunch_that_could_not_start_ends_nothing(self, board, start_toy, tmp_path):
        session = start_toy("--cwd", tmp_path)
        shutil.rmtree(tmp_path)
        assert board.refusal("relaunch", session)["code"] == "no_folder"
        assert board.show(session)["state"] == "idle"

    def test_reopen_takes_the_agents_that_were_closed_last_first(self, board, start_toy):
        first, second, program = start_toy(), start_toy(), board.start("--", "cat")
        for session in (second, first, program):
            board.json("stop", session)
        assert [board.json("reopen")["session"]["id"] for _ in range(2)] == [first, second]
        assert board.refusal("reopen")["code"] == "nothing_closed"

    def test_reopen_cancels_a_stop_that_is_still_to_come(self, board, start_toy):
        board.json("stop", session := start_toy(), "--after", 600)
        result = board.json("reopen")
        assert (result["session"]["id"], result["started"], result["session"]["stopsAt"]) == (
            session,
            False,
            None,
        )
        assert board.refusal("reopen")["code"] == "nothing_closed"
