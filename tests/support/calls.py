"""Calls on the socket that tests of many parts make."""

import psutil
import pytest

from callboard.rpc import schema
from support.board import eventually
from support.clients import RpcError

# Required parameters that no plain text or number will do for, and those that give a verb its point.
SAMPLES = {
    "answer": {"text": "Yes"},
    "comment": {"on": ["a.py:1:Why?"]},
    "diff/text": {"version": f"100644:{'0' * 40}"},
    "hook": {"payload": "e30="},
    "link": {"cwd": None},
    "overlay": {"args": ["true"]},
    "prompt/image": {"data": "e30="},
    "start": {"args": ["true"]},
    "prs/fix": {"pullRequest": "1"},
    "tickets/show": {"ticket": "1"},
    "tickets/start": {"ticket": "1"},
    "thumbnail": {"path": "/x"},
    "wait": {"state": ["asks"], "timeout": 0},
    "rename": {"name": "renamed"},
    "report": {"model": "tiny"},
    "send": {"timeout": 0},
}


def sample_params(method, own):
    """For any method of the schema: those of `own` that it takes, and something for each that it requires."""
    plain = {"string": "x", "integer": 1, "number": 1, "boolean": True, "array": [], "object": {}}
    params = {}
    for param in method["params"]:
        name, shape = param["name"], schema.shape(param)
        if own.get(name):
            params[name] = own[name]
        elif param["required"]:
            params[name] = shape["enum"][0] if "enum" in shape else plain[shape.get("type", "object")]
    return params | SAMPLES.get(method["name"], {})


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
