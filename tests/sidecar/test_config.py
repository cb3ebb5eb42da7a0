import re

import pytest

from callboard.config import Config, parse
from support import toy
from support.board import eventually
from support.programs import ScriptedProgram
from support.tools import ROOT

pytestmark = pytest.mark.slow

CLEAN = '[sessions]\nmax_live = 5\n\n[harness.mine]\nlabel = "Café"\ncommand = "cat"\n'


def labels(board):
    return [each["label"] for each in board.json("harnesses")["harnesses"]]


def test_it_reads_the_same_however_it_was_saved(board):
    board.configure("")
    variants = {
        "BOM": CLEAN.encode("utf-8-sig"),
        "CRLF": CLEAN.replace("\n", "  \r\n").encode(),
        "UTF-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
        "no last newline": CLEAN.strip().encode(),
    }
    for name, content in variants.items():
        (board.callboard_home / "config.toml").write_bytes(content)
        assert "Café" in labels(board), name
        board.configure("")
        assert "Café" not in labels(board)


def test_an_error_names_its_line_and_the_last_good_settings_stand(board):
    board.configure(CLEAN)
    board.json("up")
    rule = '[[harness.mine.title]]\nmatch = "{}"\nstate = "idle"\n'
    cases = [
        (CLEAN + "oops\n", "line 7"),
        (CLEAN.replace("= 5", "= “5”"), "line 2: max_live: invalid value, at column 12"),
        (CLEAN + 'label = "Twice"', "line 7: label: cannot overwrite"),
        (
            '[[grant]]\nproject = "*"\nreads = ["/a", "b"]\n' * 2,
            "line 3: grant[0].reads[1]: expected a folder's whole path",
        ),
        (CLEAN.replace("= 5", '= "5"'), "line 2: sessions.max_live: expected `int`"),
        (CLEAN.replace("max_live", "max_lives"), "line 2: sessions.max_lives: there is no such setting"),
        (
            CLEAN.replace('command = "cat"', ""),
            "line 4: harness.mine: object missing required field `command`",
        ),
        (CLEAN.replace('"cat"', '" "'), "line 6: harness.mine.command: the command is empty"),
        (
            CLEAN + rule.format("ok") + rule.format("("),
            "line 10: harness.mine.title[1]: '(' is not a regular",
        ),
        (CLEAN + "#" * (1 << 20), "larger than 1 MiB"),
    ]
    for text, message in cases:
        board.configure(text)
        (warning,) = board.json("status")["warnings"]
        assert "config.toml" in warning and message in warning
    assert "Café" in labels(board)
    assert board.run("doctor", env={"PATH": str(board.home), "SHELL": "/bin/true"}).returncode == 1
    board.configure(CLEAN)
    assert board.json("status")["warnings"] == []


@pytest.mark.parametrize("linked", [False, True], ids=["plain", "linked"])
def test_rules_reload_on_save_for_running_sessions(board, linked):
    board.configure(toy.CONFIG)
    path = board.callboard_home / "config.toml"
    if linked:
        path.rename(path := board.home / "dotfile.toml")
        (board.callboard_home / "config.toml").symlink_to(path)
    session = board.start("toy")
    board.wait(session, "idle")
    (draft := path.with_suffix(".new")).write_text(toy.CONFIG.replace("toy busy", "toy"))
    draft.replace(path)
    board.wait(session, "working")


def test_a_built_in_harness_can_be_changed(board):
    board.configure('[harness.claude]\ncommand = ["echo", "wrapped"]')
    assert "wrapped --plugin-dir" in board.wait_for_text(board.start("claude"), "wrapped")


def test_a_session_outlives_its_harness_entry(board):
    board.configure(toy.CONFIG)
    session, other = board.start("toy"), ScriptedProgram(board)
    board.configure("")
    eventually(lambda: "Toy" not in labels(board))
    board.kill_sidecar()
    assert {row["id"] for row in board.json("ls")["sessions"]} == {session, other.id}


def test_the_manuals_examples_work(board):
    def examples(page):
        return re.findall(r"```toml\n(.*?)```", (ROOT / "docs/reference" / page).read_text(), re.DOTALL)

    assert parse(ROOT, examples("configuration.md")[0]) == Config()
    board.configure(examples("harnesses.md")[0])
    (program := board.project / "helper").write_text(
        '#!/bin/sh\nprintf "Run make\\nAllow it? [y/n] "; read answer; printf "got $answer\\n> "; exec cat\n'
    )
    program.chmod(0o755)
    session = board.start("helper", env={"PATH": f"{board.project}:/usr/bin:/bin"})
    ask = board.ask(session, "permission")
    assert (ask["text"], ask["detail"]) == ("Allow it?", "make")
    assert board.json("answer", ask["key"], "--choice", "allow") == {"delivery": "confirmed"}
    board.wait(session, "idle")
    assert "got y" in board.text(session)
