"""Once a session is launched, each field of its record is written by one module."""

import ast
from collections import defaultdict
from pathlib import Path

import callboard
from callboard.core.turn import Turns
from callboard.sessions.labels import LabelFields

PACKAGE = Path(callboard.__file__).parent
# These fill in the record of a session that is not launched yet. They may not write a `session.record`.
BEFORE_LAUNCH = {
    "calls/origins.py",
    "calls/starting.py",
    "projects/placing.py",
    "sessions/launch.py",
    "verbs/fork.py",
    "verbs/resume.py",
    "verbs/start.py",
}


def written_fields(source, *, has_drafts=False):
    """The fields that it assigns, and those in which it assigns or deletes an item."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(getattr(node, "ctx", None), ast.Store | ast.Del):
            match node.value if isinstance(node, ast.Subscript) else node:
                case ast.Attribute(value=ast.Attribute(attr="record" | "_record"), attr=field):
                    yield field
                case ast.Attribute(value=ast.Name(id="record"), attr=field) if not has_drafts:
                    yield field


def test_no_field_of_a_record_has_two_writers():
    writers = defaultdict(set)
    for path in PACKAGE.rglob("*.py"):
        name = path.relative_to(PACKAGE).as_posix()
        for field in written_fields(path.read_text("utf-8"), has_drafts=name in BEFORE_LAUNCH):
            writers[field].add(name)
    assert writers["place"] == {"sessions/session.py"}
    assert {field: names for field, names in writers.items() if len(names) > 1} == {}
    # Labels sets its fields by name, so any other writer is a second one.
    assert not writers.keys() & LabelFields.__annotations__.keys()


def test_a_turn_an_ask_and_a_prompt_are_written_only_by_their_own_modules():
    writers = defaultdict(set)
    for path in PACKAGE.rglob("*.py"):
        name = path.relative_to(PACKAGE).as_posix()
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
                holder = ast.unparse(node.value).rpartition(".")[2].lstrip("_")
                if holder in ("state", "asks", "ask", "prompt") and name not in BEFORE_LAUNCH:
                    writers[holder].add(name)
                elif name == "core/session_state.py" and node.attr in Turns.__struct_fields__:
                    writers["turn"].add(name)
    assert writers == {"ask": {"core/asks.py"}}
