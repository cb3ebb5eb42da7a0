"""What was written against a release, or stored by one, still works. Each release is taken from git."""

import json
import os
import shutil
import signal
import sys

import pytest

from support import releases, toy
from support.board import eventually, stalled
from support.programs import ScriptedProgram, report
from support.releases import RELEASES
from support.tools import ROOT


@pytest.fixture(scope="module", params=RELEASES)
def release(request, tmp_path_factory):
    return releases.unpack(request.param, tmp_path_factory.mktemp("release"))


def facts_of(schema, types, path):
    """Everything that a program may rely on, as lines."""
    if name := schema.get("$ref", "").rpartition("/")[2]:
        yield from facts_of(types[name], {**types, name: {}}, path)
    for form in schema.get("anyOf", []):
        yield from facts_of(form, types, path)
    if "type" in schema:
        yield f"{path} may be {schema['type']}"
    yield from (f"{path} may be {value!r}" for value in schema.get("enum", []))
    yield from (f"{path} is always there: {name}" for name in schema.get("required", []))
    for name, field in schema.get("properties", {}).items():
        yield from facts_of(field, types, f"{path}.{name}")
    if isinstance(schema.get("items"), dict):
        yield from facts_of(schema["items"], types, f"{path}[]")


def promises(checkout):
    document = json.loads((checkout / "shared-schema" / "openrpc.json").read_text())
    types = document["components"]["schemas"]
    for method in document["methods"]:
        name = method["name"]
        yield f"{name} is a verb"
        if method["x-command"]:
            yield f"{name} is a command"
        yield from facts_of(method["result"]["schema"], types, f"{name} result")
        for param in method["params"]:
            where, schema = f"{name}({param['name']})", param["schema"]
            # A field that a caller need no longer give breaks no program.
            yield from (fact for fact in facts_of(schema, types, where) if "is always there" not in fact)
            yield from (
                f"{where} is {hint}" for hint in schema.get("x-cli", {}) if hint not in ("metavar", "hidden")
            )
            if not param["required"]:
                yield f"{where} defaults to {schema.get('default')!r}"
    for name, schema in document["x-notifications"].items():
        yield from facts_of(schema, types, name)
    manifest = json.loads((checkout / "package.json").read_text())["contributes"]
    yield from (f"the editor has {command['command']}" for command in manifest["commands"])
    groups = manifest["configuration"]
    for group in groups if isinstance(groups, list) else [groups]:
        yield from (f"the editor has {setting}" for setting in group["properties"])


def required(checkout):
    methods = json.loads((checkout / "shared-schema" / "openrpc.json").read_text())["methods"]
    return {
        method["name"]: {each["name"] for each in method["params"] if each["required"]} for method in methods
    }


def test_verbs_flags_json_and_settings_only_grow(release):
    assert set(promises(release)) - set(promises(ROOT)) == set()
    now = required(ROOT)
    assert {verb: now[verb] - then for verb, then in required(release).items() if now[verb] - then} == {}


def as_it_was(before, after):
    """`after`, without the fields that `before` lacks."""
    if isinstance(before, dict):
        return {key: as_it_was(value, after[key]) for key, value in before.items() if key != "card"}
    if isinstance(before, list):
        return [as_it_was(*pair) for pair in zip(before, after, strict=True)]
    return after


@pytest.mark.slow
def test_its_sessions_asks_screens_and_keeper_are_taken_over(board, release):
    current = board.command
    released = releases.command(release)
    board.command = released
    board.configure(toy.CONFIG)
    ended = board.start("--name", "over", "--", "sh", "-c", "echo last screen; exit 3")
    board.wait(ended, "ended")
    program, asking = ScriptedProgram(board), board.start("toy", "--prompt", "ask first")
    program.say("scrolled away" + "\r\n" * 100 + report("working") + report("done"))
    ask, keeper = board.ask(asking), board.pid("keeper")
    before = board.json("ls", "--all") | board.json("asks")
    assert board.json("status")["version"] in RELEASES

    board.command = current
    after = board.json("ls", "--all") | board.json("asks")
    assert board.json("status")["version"] not in RELEASES
    assert as_it_was(before, after) == as_it_was(before, before)
    assert "last screen" in board.text(ended) and "scrolled away" in board.text(program.id, "--all")
    board.wait_for_text(board.start("--", "echo", "the old keeper still spawns"), "still spawns")
    assert board.pid("keeper") == keeper

    board.command = released
    board.answer(ask, "--choice", "allow")
    assert board.json("stop", program.id)["session"]["state"] == "ended"


@pytest.mark.slow
@pytest.mark.parametrize("release", ["0.3.0"], indirect=True)
@pytest.mark.parametrize("fault", ["hang", "deletion"])
def test_under_its_keeper_a_session_outlives(board, release, fault):
    current = board.command
    board.command = [sys.executable, "-I", str(release / "sidecar" / "callboard" / "__main__.py")]
    program, board.command = ScriptedProgram(board), current
    sidecar = board.json("up")["sidecar"]["pid"]
    if fault == "hang":
        os.kill(sidecar, signal.SIGSTOP)
    else:
        with stalled(sidecar):
            shutil.rmtree(board.callboard_home / "state")
    eventually(lambda: board.pid() not in (sidecar, None), "the next sidecar")
    program.say("still here")
    assert board.text(program.id) == "ready\nstill here"
