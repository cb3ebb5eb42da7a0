"""A verb is one file. All else about it is generated, or follows from what that file declares."""

import json
import shutil
import subprocess
import sys

import anyio
import pytest
from mcp import ClientSession, StdioServerParameters, stdio_client

from support.calls import token_of
from support.copies import copy_source
from support.tools import ROOT

VERB = """
from typing import Annotated

from callboard.calls.params import OnSession, about
from callboard.calls.verb import Call, Group, Verb
from callboard.core.wire import Wire


class GreetParams(OnSession, kw_only=True):
    first_word: Annotated[str, about("How it begins.")] = "Hello"


class Greeting(Wire, kw_only=True):
    words: str


@Verb("greet", "owner", Group.SESSIONS, prints="It says: {words}")
async def greet(call: Call, params: GreetParams) -> Greeting:
    '''Greet a session.'''
    return Greeting(words=f"{params.first_word}, {call.session(params.session).name}")
"""


@pytest.fixture
def checkout(board):
    """A copy with one file more, in which `scripts/generate` has run. The board runs from it."""
    root = board.root / "checkout"
    for folder in ("sidecar", "scripts/schema", "shared-schema"):
        copy_source(ROOT / folder, root / folder)
    shutil.copy(ROOT / "scripts/generate", root / "scripts")
    shutil.copy(ROOT / "package.json", root)
    (root / "docs/reference").mkdir(parents=True)
    (root / "sidecar/callboard/verbs/greet.py").write_text(VERB)
    subprocess.run([sys.executable, "-I", root / "scripts/generate"], check=True)
    board.command = [sys.executable, "-I", str(root / "sidecar/callboard/__main__.py")]
    return root


def use_tool(board, token, *sessions):
    async def connect():
        program, *args = board.command
        env = board.env | {"CALLBOARD_TOKEN": token}
        server = StdioServerParameters(command=program, args=[*args, "mcp"], env=env, cwd=board.project)
        async with stdio_client(server) as streams, ClientSession(*streams) as client:
            await client.initialize()
            results = [await client.call_tool("greet", {"session": each}) for each in sessions]
            return [json.loads(result.content[0].text) for result in results]

    return anyio.run(connect)


@pytest.mark.slow
def test_one_new_file_gives_a_command_a_tool_its_rights_and_its_reference(board, checkout):
    agent = board.show(board.start("--name", "ada", "--", "cat"))
    board.start("--name", "bob", "--", "cat")

    assert board.run("greet", "ada", "--first-word", "Hi").stdout == "It says: Hi, ada\n"
    assert "Greet a session." in board.run("--help").stdout
    assert board.run("completion", "fish", "--line=callboard greet b").stdout.startswith("bob\t")

    own, anothers = use_tool(board, token_of(agent), "self", "bob")
    assert own == {"words": "Hello, ada"}
    assert anothers["error"]["code"] == "forbidden"

    events = board.json("timeline", "--verb", "greet")["events"]
    assert [event["outcome"] for event in events] == ["forbidden", "done", "done"]
    assert "### greet" in (checkout / "docs/reference/verbs.md").read_text("utf-8")
    assert '"greet": {' in (checkout / "shared-schema/protocol.ts").read_text("utf-8")
