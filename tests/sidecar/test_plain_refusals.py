"""A refusal has words for a front end with buttons, and the command line still gets its commands."""

import re

import pytest

from support.clients import RpcError
from support.programs import ScriptedProgram

FOR_A_COMMAND_LINE = re.compile(r"callboard [a-z]| --[a-z]")


def refusal(board, verb, **params):
    with pytest.raises(RpcError) as refused:
        board.feed.call(verb, **params)
    return refused.value


@pytest.mark.parametrize(
    ("state", "verb", "params", "hint"),
    [
        ("working", "send", {"text": "hello"}, "--queue"),
        ("blocked", "send", {"text": "hello"}, "callboard asks"),
        ("working", "relaunch", {"env": {}}, "--force"),
        ("idle", "rm", {}, "callboard stop"),
        ("idle", "unqueue", {"index": 1}, "callboard show"),
        ("idle", "diff", {}, "callboard work"),
        ("ended", "type", {"text": "x"}, "callboard restore"),
    ],
)
def test_plain_words_name_a_session_by_its_title(board, state, verb, params, hint):
    program = ScriptedProgram(board)
    if state == "ended":
        board.json("stop", program.id)
    else:
        program.report(state, "Tidy up")
    title = board.wait(program.id, state.replace("blocked", "asks"))["title"]
    error = refusal(board, verb, session=program.id, **params)
    plain = error.data["plain"]
    assert f"“{title}”" in plain
    assert program.id not in plain
    assert not FOR_A_COMMAND_LINE.search(plain)
    assert str(error).startswith(plain)
    assert hint in str(error)


@pytest.mark.parametrize(
    ("verb", "params"),
    [
        ("stop", {"session": "x7y8z9"}),
        ("log", {"session": "x7y8z9"}),
        ("resume", {"session": "x7y8z9", "env": {}}),
        ("answer", {"key": "x7y8z9", "choice": ["allow"]}),
        ("projects/show", {"project": "x7y8z9"}),
    ],
)
def test_only_the_command_line_is_told_the_id_of_what_is_gone(board, verb, params):
    error = refusal(board, verb, **params)
    assert "x7y8z9" in str(error)
    assert "no longer" in error.data["plain"]
    assert "x7y8z9" not in error.data["plain"]
    assert not FOR_A_COMMAND_LINE.search(error.data["plain"])
