"""OpenCode with the user's own keys, and with prompts that its input box could take for something else."""

import json
from pathlib import Path

import pytest

from callboard.errors import Refusal
from callboard.harnesses.opencode import keys
from support import agents
from support.model.script import HELLO

OTHER_KEYS = {
    "input_submit": "ctrl+return",
    "input_newline": "return,shift+return",
    "session_interrupt": "<leader>z",
    "dialog.select.next": "ctrl+j",
    "dialog.select.prev": "ctrl+k",
    "dialog.select.submit": "ctrl+y",
}


def keys_with(tmp_path, files):
    for name, keybinds in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("\ufeff// Mine\r\n" + json.dumps({"keybinds": keybinds}), newline="")
    return keys.Keys(keys.files_for({"HOME": str(tmp_path)}, Path(tmp_path, "api/src")))


@pytest.mark.parametrize(
    ("keybinds", "submit"),
    [
        (OTHER_KEYS, "\x1b[13;5u"),
        ({"input_submit": ["none", {"key": {"name": "s", "meta": True}}]}, "\x1b[115;3u"),
        ({"input_submit": False, "prompt_submit": "<leader>enter", "leader": "ctrl+b"}, "\x1b[98;5u\r"),
        ({"input_submit": "hyper+return,f5"}, "\x1b[15~"),
        ("nonsense", "\r"),
    ],
)
def test_the_key_that_submits_is_read_from_the_file(tmp_path, keybinds, submit):
    assert keys_with(tmp_path, {".config/opencode/tui.jsonc": keybinds}).for_action(keys.SUBMIT) == submit


def test_the_projects_keys_go_over_the_users(tmp_path):
    files = {".config/opencode/tui.json": OTHER_KEYS, "api/tui.json": {"input_submit": "f5"}}
    chosen = keys_with(tmp_path, files)
    assert [chosen.for_action(each) for each in (keys.SUBMIT, keys.NEXT)] == ["\x1b[15~", "\x1b[106;5u"]


def test_settings_that_leave_no_key_to_submit_are_named(tmp_path):
    with pytest.raises(Refusal, match=r"input_submit in OpenCode's tui\.json"):
        keys_with(tmp_path, {".config/opencode/tui.json": {"input_submit": "none"}}).for_action(keys.SUBMIT)


@pytest.mark.agents
def test_a_prompt_is_submitted_whatever_its_first_and_last_word(board, model):
    (board.project / "README.md").write_text("Read me")
    agents._update(board.project / "opencode.json", {"command": {"mine": {"template": "do say my command"}}})
    session = board.start_agent("opencode", model)
    for prompt in (
        "Explain @README.md",
        "Mail me @",
        "@READ",
        "Clean C:\\temp\\",
        "!important",
        "/tmp/notes",
    ):
        assert board.json("send", session, prompt, "--wait")["reply"] == HELLO
        assert model.requests[-1].prompts[-1] == prompt
    board.json("send", session, "/mine")
    board.row(session, lambda row: row["lastWords"] == "my command")


@pytest.mark.agents
def test_other_keys_and_no_mouse_take_prompts_answers_and_interrupts(board, model):
    board.configure("[sessions]\nstall_minutes = 0.1")
    prepared = agents.prepare("opencode", board.home, board.project, model)
    agents._update(board.home / ".config/opencode/tui.json", {"keybinds": OTHER_KEYS, "mouse": False})
    # With no server, everything goes by keys.
    session = board.start("shell", env=prepared.env)
    board.json("type", session, "opencode\r")
    board.row(session, lambda row: (row["harness"], row["state"]) == ("opencode", "idle"))

    board.json("send", session, "do shell always.txt")
    board.answer(board.ask(session, "permission"), "--choice", "allow-always")
    board.wait(session, "idle")
    assert (board.project / "always.txt").exists()

    board.json("send", session, "do ask")
    board.answer(board.ask(session, "question"), "--text", "Flat files")
    model.wait_for("Flat files")
    board.wait(session, "idle")

    board.json("send", session, "do hold")
    board.answer(board.ask(session, "stall"), "--choice", "interrupt")
    board.wait(session, "idle")

    board.json("send", session, "/agents")
    board.answer(board.ask(session, "dialog"), "--choice", "2")
    board.wait_for_text(session, "Plan · ")


@pytest.mark.agents
def test_what_joined_emoji_leave_in_the_box_is_no_draft(board, model):
    session = board.start_agent("opencode", model)
    two_rows = "do say a 👩‍👩‍👧 b\nc"
    for prompt in (
        "hi",
        two_rows,
        "do say 日本語 👩‍👩‍👧 é",
        "do say ok 🤷‍♂️",
        "👩‍👩‍👧 and 👍🏽 🇩🇪 more words",
        "do say next",
    ):
        assert board.run("send", session, prompt, "--wait").returncode == 0, board.describe(session)
    assert board.show(session)["lastWords"] == "next"
    # A real one is a draft, wherever the cursor is.
    board.json("type", session, "🙂")
    board.wait_for_text(session, "🙂")
    assert board.refusal("send", session, "hi")["code"] == "draft"
    board.json("type", session, "\x1b[D")
    assert board.refusal("send", session, "hi")["code"] == "draft"
