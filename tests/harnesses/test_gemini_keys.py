"""Gemini CLI with the user's own keys and editing mode, and with keys that it drops."""

import json
import sys

import pytest

from callboard.errors import Refusal
from callboard.harnesses.gemini import forms, keys
from support import agents
from support.model import Call
from support.model.script import HELLO

ENTER_IS_A_NEW_LINE = [
    {"command": "-input.submit", "key": "enter"},
    {"command": "input.newline", "key": "enter"},
    {"command": "-input.newline", "key": "ctrl+enter"},
    {"command": "input.submit", "key": "Ctrl+Enter"},
]
OTHER_DIALOG_KEYS = [
    {"command": "-nav.dialog.down", "keys": ["down", "j"]},
    {"command": "nav.dialog.down", "key": "ctrl+n"},
    {"command": "-basic.confirm", "key": "enter"},
    {"command": "basic.confirm", "key": "f2"},
]
EXTRAS = {
    "question": "Which extras?",
    "header": "Extras",
    "type": "choice",
    "multiSelect": True,
    "options": [{"label": label, "description": label} for label in ("Auth", "Cache", "Logs")],
}


@pytest.mark.parametrize(
    ("content", "submit"),
    [
        (json.dumps(ENTER_IS_A_NEW_LINE), "\x1b[13;5u"),
        ("\ufeff// Mine\r\n" + json.dumps(ENTER_IS_A_NEW_LINE), "\x1b[13;5u"),
        (
            '[{"command": "input.newline", "key": "enter"}, {"command": "input.submit", "key": "alt+S"}]',
            "\x1b[115;4u",
        ),
        (json.dumps([*ENTER_IS_A_NEW_LINE, {"command": 3}]), "\r"),
        ("[{", "\r"),
        ("{}", "\r"),
    ],
)
def test_the_key_that_submits_is_read_from_the_file(tmp_path, content, submit):
    (path := tmp_path / "keybindings.json").write_text(content, newline="")
    assert keys.Keys(path).for_command(keys.SUBMIT) == submit


def test_settings_that_leave_no_key_to_submit_are_named(tmp_path):
    (path := tmp_path / "keybindings.json").write_text(
        json.dumps(ENTER_IS_A_NEW_LINE[:2] + ENTER_IS_A_NEW_LINE[3:])
    )
    with pytest.raises(Refusal, match=r"input\.submit in .*keybindings\.json"):
        keys.Keys(path).for_command(keys.SUBMIT)


@pytest.mark.agents
def test_a_prompt_is_submitted_whatever_its_first_and_last_word(board, model):
    (board.project / "README.md").write_text("Read me")
    session = board.start_agent("gemini", model)
    for prompt in (
        "Clean C:\\temp\\",
        "See @nothing",
        "Explain @README.md",
        "Mail me @",
        "!important",
        "? what",
    ):
        assert board.json("send", session, prompt, "--wait")["reply"] == HELLO
        assert prompt in model.requests[-1].prompts
    (board.project / "docs").mkdir()
    board.json("send", session, "/directory add docs")
    board.wait_for_text(session, "Successfully added")


@pytest.mark.agents
def test_vim_mode_and_other_keys_take_prompts_answers_and_interrupts(board, model):
    board.configure("[sessions]\nstall_minutes = 0.07")
    agents.prepare("gemini", board.home, board.project, model)
    agents._update(board.home / ".gemini/settings.json", {"general": {"vimMode": True}})
    (board.home / ".gemini/keybindings.json").write_text(json.dumps(ENTER_IS_A_NEW_LINE + OTHER_DIALOG_KEYS))
    session = board.start_agent("gemini", model)
    for mode in ("[INSERT]", "[NORMAL]"):
        board.wait_for_text(session, mode)
        assert board.json("send", session, f"do say in {mode}", "--wait")["reply"] == f"in {mode}"
        board.json("send", session, "do form")
        answers = {"1": "Flat files", "2": ["Auth", "Logs"]}
        board.answer(board.ask(session, "question"), "--answers", json.dumps(answers))
        board.finishes(session)
        assert '{"0":"Flat files","1":"Auth, Logs"}' in model.last_result()

        board.json("send", session, "do hold")
        model.wait_held()
        board.answer(board.ask(session, "stall"), "--choice", "interrupt")
        assert not board.wait(session, "idle")["unseen"]
        assert mode in board.text(session)
        if mode == "[INSERT]":
            board.json("type", session, "\x1b")


# It stands between the terminal and Gemini. It swallows the next keys that hold what the file `drop` holds.
# While the file `swap` exists, it turns each 1 into a 2.
DROPPER = r"""
import fcntl, os, pathlib, pty, select, sys, termios, tty

pid, inner = pty.fork()
if not pid:
    os.execvp("gemini", ["gemini", *sys.argv[1:]])
fcntl.ioctl(inner, termios.TIOCSWINSZ, fcntl.ioctl(0, termios.TIOCGWINSZ, bytes(8)))
tty.setraw(0)
drop = pathlib.Path(os.environ["HOME"], "drop")
while True:
    for source in select.select([0, inner], [], [])[0]:
        data = os.read(source, 1 << 16)
        data = b"2" if (source, data) == (0, b"1") and drop.with_name("swap").exists() else data
        if source == 0 and drop.exists() and drop.read_bytes() in data:
            drop.unlink()
            # Something else is drawn meanwhile, as by a busy Gemini.
            os.write(1, b"\x1b7\x1b[1;1H%d\x1b8" % len(data))
        else:
            os.write(1 if source else inner, data)
"""


@pytest.mark.agents
def test_a_dropped_key_submits_no_other_answer(board, model):
    board.configure(f"[harness.gemini]\ncommand = {json.dumps([sys.executable, '-c', DROPPER])}")
    session = board.start_agent("gemini", model)
    prompt = model.script("extras", Call("ask_user", {"questions": [EXTRAS]}))
    for dropped, answer in (
        ("3", ["--choice", "1", "--choice", "3"]),
        ("\x1b[B", ["--choice", "1"]),
        ("Mail", ["--choice", "1", "--text", "Mail"]),
    ):
        board.json("send", session, prompt)
        ask = board.ask(session, "question")
        (board.home / "drop").write_text(dropped)
        assert board.refusal("answer", ask["key"], *answer)["code"] == "dialog_moved"
        assert not (board.home / "drop").exists()
        assert not any(request.results for request in model.requests)
        # What is half filled in is left to the person.
        assert board.refusal("answer", board.ask(session, "question")["key"], *answer)["code"] == "form_begun"
        board.json("type", session, "\x1b")
        board.wait(session, "idle")

    # Only the page of review shows that a single choice went wrong.
    board.json("send", session, "do form")
    ask, swap = board.ask(session, "question"), board.home / "swap"
    swap.touch()
    assert (
        board.refusal("answer", ask["key"], "--answers", '{"1": "1", "2": ["3"]}')["code"] == "dialog_moved"
    )
    assert "Database → SQLite" in board.text(session)
    swap.unlink()
    board.json("type", session, "\x1b")
    board.wait(session, "idle")
    assert not any(request.results for request in model.requests)

    board.json("send", session, prompt)
    board.answer(board.ask(session, "question"), *(f"--choice={number}" for number in (3, 1, 2)))
    board.finishes(session)
    assert '{"0":"Auth, Cache, Logs"}' in model.last_result()


@pytest.mark.agents
def test_long_answers_are_submitted_though_the_review_cuts_their_headers(board, model):
    session = board.start_agent("gemini", model, "--cols", 50, "--rows", 40)
    for header, words in (("Database", 26), ("Which data store", 9), ("データベース", 80)):
        first = {"question": "Which database?", "header": header, "type": "text"}
        prompt = model.script(f"form{words}", Call("ask_user", {"questions": [first, EXTRAS]}))
        board.json("send", session, prompt)
        text = " ".join(f"word{number}" for number in range(words)) + " → end"
        answers = json.dumps({"1": text, "2": ["Auth", "Logs"]})
        done = board.run("answer", board.ask(session, "question")["key"], "--answers", answers)
        assert done.returncode == 0, board.describe(session)
        board.finishes(session)
        assert f'{{"0":"{text}","1":"Auth, Logs"}}' in model.last_result()


@pytest.mark.parametrize(
    ("answer", "count"),
    [("one two three", 2), ("one two", 0), ("two one three", 0), ("one two e three", 0), ("Auth", 0)],
)
def test_a_wrapped_answer_is_told_from_its_header_and_from_other_answers(answer, count):
    rows = [" Databa → one two ", " e        three   ", " Extras → Auth    "]
    # Rows that are left over fail the review, since they are not the next answer.
    found = forms._rows_of(answer, "Database", rows)
    assert (found if forms._rows_of("Auth", "Extras", rows[found:]) else 0) == count
