"""OpenCode with a GPT model's tools, and which conversation is its own when nothing tells us."""

import json

import pytest

from support import agents
from support.homes.opencode import catalogue_entry
from support.model import Call

pytestmark = pytest.mark.agents

PATCH = """\
*** Begin Patch
*** Add File: src/new.txt
+hello
*** Update File: old.txt
*** Move to: moved.txt
@@
-one
+two
*** Delete File: gone.txt
*** End Patch"""


def test_a_patch_of_several_files_says_what_happens_to_each(board, model):
    """The model's name alone decides which tools are offered, so it can speak the same API as the others."""
    for name in ("old.txt", "gone.txt"):
        (board.project / name).write_text("one\n")
    gpt = max(name for name in catalogue_entry("openai")["models"] if name.startswith("gpt-5"))
    agents._update(board.project / "opencode.json", {"provider": {"anthropic": {"models": {gpt: {}}}}})
    session = board.start_agent("opencode", model, "--model", f"anthropic/{gpt}")
    prompt = model.script("patch", Call("apply_patch", {"patchText": PATCH}))
    for choice in ("deny", "allow"):
        board.json("send", session, prompt)
        ask = board.ask(session, "permission")
        assert ask["text"] == "Edit new.txt · Move old.txt to moved.txt · Delete gone.txt"
        assert "+hello" in ask["detail"] and "+two" in ask["detail"]
        board.answer(ask, "--choice", choice)
        board.wait(session, "idle")
    assert "edit" not in model.requests[-1].tools
    assert (board.project / "moved.txt").read_text() == "two\n"
    entries = board.json("log", session, "--role", "tool")["entries"]
    assert [(each["text"], each["status"], each["added"], each["removed"]) for each in entries] == [
        ("src/new.txt, old.txt, gone.txt", "declined", 0, 0),
        ("src/new.txt", "done", 1, 0),
        ("moved.txt", "done", 1, 1),
        ("gone.txt", "done", 0, 1),
    ]


def test_a_tool_of_the_users_server_is_asked_for(board, model):
    agents._update(board.project / "opencode.json", {"permission": {"notes_*": "ask"}})
    session = board.start_agent("opencode", model)
    board.json("send", session, model.script("note", Call("notes_add_note", {"text": "first"})))
    ask = board.ask(session, "permission")
    assert (ask["text"], json.loads(ask["detail"])) == ("Use notes_add_note", {"text": "first"})
    board.answer(ask, "--choice", "allow")
    model.wait_for("Noted: first")


def test_by_hand_it_keeps_its_conversation_when_another_has_the_same_title(board, model):
    prepared = agents.prepare("opencode", board.home, board.project, model)
    session = board.start("shell", env=prepared.env)
    # The second has no terminal of ours, and the scripted model gives all the same title.
    outside = board.start(
        "--", "sh", "-c", "read _; opencode run 'do say outside' </dev/null | cat", env=prepared.env
    )
    board.json("type", session, "opencode\r")
    board.row(session, lambda row: (row["harness"], row["state"]) == ("opencode", "idle"))
    board.run("send", session, "do say inside")
    own = board.row(session, lambda row: row["lastWords"] == "inside")["conversationId"]

    board.json("type", outside, "\r")
    board.wait(outside, "ended")
    (other,) = board.json("history", "outside")["conversations"]
    assert other["title"] == board.json("history", "inside")["conversations"][0]["title"]
    board.row(other["id"], lambda row: row["scope"] == "elsewhere")
    assert board.show(session)["conversationId"] == own
