"""The pipeline goes by what a verb declares, so a forgotten declaration would pass its checks by."""

import re
import string
import typing

import pytest

from callboard.core.param_roles import ParamRole
from callboard.rpc import schema
from callboard.verbs import VERBS
from support.calls import refused, sample_params

USUAL_NAMES = {
    "session": ParamRole.SESSION,
    "key": ParamRole.ASK_KEY,
    "host": ParamRole.HOST,
    "project": ParamRole.PROJECT,
    "cwd": ParamRole.FOLDER,
    "env": ParamRole.ENVIRONMENT,
    "usual_args": ParamRole.USUAL_ARGS,
    "harness": ParamRole.HARNESS,
    "persona": ParamRole.PERSONA,
}


def lacking(name, role, verbs):
    hints = {verb.name: typing.get_type_hints(verb.params, include_extras=True) for verb in verbs}
    return [verb for verb, its in hints.items() if name in its and role not in typing.get_args(its[name])]


@pytest.mark.parametrize(("name", "role"), USUAL_NAMES.items())
def test_a_parameter_with_a_usual_name_declares_that_role(name, role):
    assert lacking(name, role, VERBS.values()) == []


def test_a_prompt_that_is_acted_on_is_declared():
    assert lacking("prompt", ParamRole.PROMPT, (verb for verb in VERBS.values() if verb.changes)) == []


def test_whatever_a_lead_can_start_has_a_preview():
    for_a_lead = [verb for verb in VERBS.values() if verb.changes and verb.group and verb.rights != "person"]
    starting = [verb for verb in for_a_lead if "env" in verb.params.__struct_fields__]
    assert starting and [verb.name for verb in starting if not verb.preview] == []


def test_what_a_verb_prints_is_in_its_result():
    types = schema.document()["components"]["schemas"]
    fields = [
        (method, field)
        for method in schema.document()["methods"]
        for _, field, _, _ in string.Formatter().parse(method.get("x-prints", ""))
        if field
    ]
    assert fields
    for method, field in fields:
        shape = method["result"]["schema"]
        for name in re.findall(r"\w+", field):
            whole = types[shape["$ref"].rpartition("/")[2]]
            assert name in whole["properties"], (method["name"], field)
            shape = whole["properties"][name]


def test_every_verb_refuses_an_environment_that_no_program_could_be_given(board):
    board.json("up")
    methods = [
        each for each in schema.document()["methods"] if "env" in VERBS[each["name"]].params.__struct_fields__
    ]
    assert methods
    for method in methods:
        with board.rpc() as client:
            error = refused(client, method["name"], **sample_params(method, {"env": {"PATH": "a\0b"}}))
        assert "NUL" in str(error), method["name"]
