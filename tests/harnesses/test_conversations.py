"""One conversation in each real agent CLI, from its persona to its fork.

It begins under one Callboard. To a second, which has that one's folders as an account, it is an agent in
another terminal, and then a conversation that no session ever had.
"""

import json
import shutil

import pytest

from support import agents, instructions, work
from support.board import Board
from support.model.wire import OUTPUT_TOKENS
from support.tools import HARNESSES

pytestmark = pytest.mark.agents

ACCOUNT_FOLDERS = {"claude": ".claude", "codex": ".codex", "gemini": ".", "opencode": ".local/share"}
FETCH_TOOLS = {"claude": "WebFetch", "gemini": "web_fetch", "opencode": "webfetch"}
MODELS = {
    "claude": "claude-haiku-4-5",
    "codex": "scripted-mini",
    "gemini": "gemini-2.5-pro",
    "opencode": "anthropic/claude-haiku-4-5",
}
SAY_THAT_THEY_RUN = ("claude", "codex")
ROLE = "You keep the lighthouse."


@pytest.fixture
def here(board):
    here = Board(board.root / "here")
    yield here
    here.close()
    assert "Traceback" not in here.log(), here.log()


def write_persona(board, harness):
    keys = [f"harness: {harness}", f"model: {MODELS[harness]}", "permissionMode: default"]
    keys += ["disallowedTools: WebFetch"] * (harness in FETCH_TOOLS) + ["mcp: true"] * (harness != "gemini")
    (board.callboard_home / "personas").mkdir(parents=True)
    (board.callboard_home / "personas/keeper.md").write_text("\n".join(["---", *keys, "---", ROLE]))


def check_role(request, harness):
    assert ROLE in request.text
    assert MODELS[harness].rpartition("/")[2] in request.body.get("model", request.path)
    assert FETCH_TOOLS.get(harness) not in request.tools


def carried_on(here, model, session, word):
    assert here.json("send", session, f"do say {word}", "--wait")["reply"] == word
    return model.wait_for(f"do say {word}")


@pytest.mark.parametrize("harness", HARNESSES)
def test_a_conversation_is_found_resumed_and_forked(board, here, model, harness):
    instructions.lay_out(board.root)
    write_persona(board, harness)
    env = agents.prepare(harness, board.home, board.project, model).env
    own_env = agents.prepare(harness, here.home, board.project, model).env
    folder = board.home / ACCOUNT_FOLDERS[harness]
    folder.mkdir(parents=True, exist_ok=True)
    if harness == "claude":
        shutil.copy(board.home / ".claude.json", folder)
    here.json("accounts", "add", harness, "work", "--folder", folder)
    window = here.feed

    # Gemini gets its role with its first prompt.
    prompt = work.prepare(board, model, harness)
    first = board.start("--persona", "keeper", "--prompt", prompt, env=env)
    permission = board.ask(first, "permission")
    conversation = board.row(first, lambda row: row["conversationId"])["conversationId"]
    card = here.row(conversation, lambda row: row["state"] == ("asks" if harness == "claude" else "working"))
    assert (card["harness"], card["account"], card["cwd"]) == (harness, "work", str(board.project.resolve()))
    assert [ask["kind"] for ask in window.asks.values()] == ["dialog"] * (harness == "claude")
    assert here.refusal("send", conversation, "do text")["code"] == "not_supported"
    again = here.json("resume", conversation, env=own_env)
    assert (again["started"], again["session"]["scope"]) == (False, "elsewhere")
    board.answer(permission, "--choice", "allow")
    work.allow_all(board, first)
    work.check(board, first, harness, board.json("log", first)["entries"][0]["text"])
    check_role(model.requests[0], harness)
    # Claude Code doesn't wait for a server, so it has a test of its own for that.
    if harness in ("codex", "opencode"):
        assert any("callboard" in tool for tool in offered(model.requests[0]))
    assert instructions.received(model.requests[0]) == instructions.listed(board, harness, env=env)[0]
    assert [row["scope"] for row in board.json("ls")["sessions"]] == ["local"]

    at_rest, gone = ("idle", "ended") if harness in SAY_THAT_THEY_RUN else ("unknown", "unknown")
    here.row(conversation, lambda row: (row["state"], row["lastWords"]) == (at_rest, work.WORDS))
    board.power_off()
    assert "resume" in here.row(conversation, lambda row: row["state"] == gone)["actions"]

    (found,) = here.json("history", "walrus")["conversations"]
    assert (found["id"], found["account"]) == (conversation, "work")
    resumed = here.json("resume", conversation, env=own_env)["session"]
    assert (resumed["harness"], resumed["cwd"], resumed["account"]) == (harness, found["cwd"], "work")
    assert here.json("resume", conversation, env=own_env)["session"]["id"] == resumed["id"]
    request = carried_on(here, model, resumed["id"], "resumed")
    assert work.WORDS in request.text
    assert FETCH_TOOLS.get(harness, "exec_command") in request.tools
    assert here.show(resumed["id"])["conversationId"] == conversation

    fork = here.json("fork", resumed["id"], env=own_env)["session"]["id"]
    request = carried_on(here, model, fork, "forked")
    assert work.WORDS in request.text and "do say resumed" in request.text
    assert here.row(fork, lambda row: row["conversationId"])["conversationId"] != conversation
    assert here.json("reply", conversation)["reply"] == "resumed"
    said = [entry["text"] for entry in here.json("log", fork, "--role", "assistant")["entries"]]
    assert said[-3:] == [work.WORDS, "resumed", "forked"]
    # What the fork has copied counts once.
    assert here.json("usage")["total"]["tokens"]["output"] == (work.REPLIES + 2) * OUTPUT_TOKENS
    assert {row["id"] for row in here.json("ls", "--all")["sessions"]} == {resumed["id"], fork}


def offered(request):
    """Codex offers a server's tools as a group under the server's name."""
    return request.tools | {tool.get("name", "") for tool in request.body["tools"]}


def test_claude_is_relaunched_forked_and_handed_off_to_codex(board, model):
    env = agents.prepare("claude", board.home, board.project, model).env
    env |= agents.prepare("codex", board.home, board.project, model).env
    (board.home / ".claude/settings.json").write_text(
        json.dumps({"statusLine": {"type": "command", "command": "grep -o total_cost_usd"}})
    )
    write_persona(board, "claude")
    first = board.start("--persona", "keeper", "--max-cost", 50, "--max-minutes", 9, env=env)
    board.wait_for_text(first, "total_cost_usd")
    board.json("send", first, f"Mend the page. {work.prepare(board, model, 'claude')}")
    work.allow_all(board, first)

    # A fork that is restarted before its first turn is still that fork.
    fork = board.json("fork", first, env=env)["session"]["id"]
    board.wait(fork, "idle")
    for session in (fork, first):
        assert board.json("relaunch", session, env=env)["session"]["id"] == session
        request = carried_on(board, model, session, f"back in {session}")
        assert work.WORDS in request.text
        check_role(request, "claude")
    assert f"back in {fork}" not in request.text

    assert board.refusal("handoff", first, "shell")["code"] == "unsupported"
    taken = board.json("handoff", first, "codex", "--prompt", "do say mine now", env=env)
    assert board.finishes(taken["session"]["id"])["lastWords"] == "mine now"
    assert model.requests[-1].api == "openai" and taken["recap"] in model.requests[-1].prompts
    for told in (
        "> Mend the page.",
        work.WORDS,
        "page.html (+1 -0)",
        "`sh test.sh`, failed",
        work.PULL_REQUEST,
    ):
        assert told in taken["recap"]
    assert board.show(first)["state"] == "idle"
