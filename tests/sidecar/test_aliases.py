"""A harness that only the user's shell knows starts, or the refusal says what to set."""

import pytest

from support import tools

SHELLS = {"bash": ".bash_profile", "sh": ".profile", "zsh": ".zshrc"}


@pytest.fixture(params=SHELLS)
def define(request, board):
    """Writes a line into the shell's start-up file. The program is in no folder of the PATH."""
    shell = request.param
    board.env["SHELL"] = str(tools.need(shell)) if shell == "zsh" else f"/bin/{shell}"
    (program := board.home / "local" / "claude").parent.mkdir()
    program.write_text("#!/bin/sh\necho it was found; exec cat\n")
    program.chmod(0o755)
    return (board.home / SHELLS[shell]).write_text


@pytest.mark.parametrize("path", ["~/local/claude", '"$HOME/local/claude"'])
def test_an_alias_for_a_program_is_followed(board, define, path):
    define(f"alias claude='{path}'\n")
    board.wait_for_text(board.start("claude"), "it was found")


def test_an_alias_with_flags_names_the_setting(board, define):
    define("alias claude='~/local/claude --dangerously-skip-permissions'\n")
    message = board.refusal("start", "claude")["message"]
    assert "an alias" in message and "[harness.claude]" in message and "Install" not in message


@pytest.mark.parametrize("define", ["bash", "zsh"], indirect=True)
def test_a_function_names_the_setting_also_in_doctor(board, define):
    define('claude() { ~/local/claude "$@"; }\n')
    checks = {each["name"]: each for each in board.json("doctor")["checks"]}
    for said in (board.refusal("start", "claude")["message"], checks["harness.claude"]["cure"]):
        assert "a function" in said and "[harness.claude]" in said and "nstall" not in said
