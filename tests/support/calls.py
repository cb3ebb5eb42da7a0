"""Calls on the socket that tests of many parts make."""

import functools

import psutil
import pytest

from callboard.rpc import schema
from support.board import eventually
from support.clients import RpcError

# A verb needs none of these. They take a call further than the least that its types allow.
SAMPLES = {
    "answer": {"text": "Yes"},
    "comment": {"on": ["a.py:1:Why?"]},
    "hook": {"payload": "e30="},
    "link": {"cwd": None},
    "overlay": {"args": ["true"]},
    "prompt/image": {"data": "e30="},
    "start": {"args": ["true"]},
    "prs/fix": {"pullRequest": "1"},
    "tickets/show": {"ticket": "1"},
    "tickets/start": {"ticket": "1"},
    "wait": {"state": ["asks"], "timeout": 0},
    "rename": {"name": "renamed"},
    "report": {"model": "tiny"},
    "send": {"timeout": 0},
}
# JSON-RPC's code for parameters that don't fit their types. Such a call never reached the verb.
ILL_TYPED = -32602


def sample_params(method, own):
    """For any method of the schema: those of `own` that it takes, and something for each that it requires.

    `own` goes by a parameter's role if it has one, and else by its name.
    """
    params = {}
    for param in method["params"]:
        if given := own.get(param.get("x-role", param["name"])):
            params[param["name"]] = given
        elif param["required"]:
            params[param["name"]] = _sample(param["schema"])
    return params | SAMPLES.get(method["name"], {})


def _sample(shape):
    match shape:
        case {"anyOf": [first, *_]}:
            return _sample(first)
        case {"enum": [first, *_]}:
            return first
        case {"$ref": reference}:
            return _sample(schema.document()["components"]["schemas"][reference.rpartition("/")[2]])
        case {"pattern": pattern}:
            return _text_that_fits(pattern)
        case {"type": "string"}:
            return "" if "contentEncoding" in shape else "x" * shape.get("minLength", 1)
        case {"type": "integer" | "number"}:
            return shape.get("minimum", shape.get("maximum", shape.get("exclusiveMinimum", 0) + 1))
        case {"type": "array"}:
            return [_sample(shape["items"]) for _ in range(shape.get("minItems", 0))]
        case {"type": "boolean"}:
            return True
    return {name: _sample(shape["properties"][name]) for name in shape.get("required", [])}


@functools.cache
def _text_that_fits(pattern):
    from hypothesis import find, settings, strategies

    return find(strategies.from_regex(pattern), bool, settings=settings(database=None, derandomize=True))


def refused(client, verb, /, **params):
    """The error that the call must end in."""
    with pytest.raises(RpcError) as caught:
        client.call(verb, **params)
    return caught.value


def environment_of(row):
    """Of a session's program. In the middle of an exec, a process shows none."""
    return eventually(psutil.Process(row["pid"]).environ, "the session's environment")


def token_of(row):
    return environment_of(row)["CALLBOARD_TOKEN"]
