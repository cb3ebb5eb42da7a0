"""The real agent CLIs ask to change files that exist. Each ask must say what the edit then does."""

import json

import pytest

from support.model import Call

pytestmark = pytest.mark.agents

LARGE = "line\n" * 60_000
LONG_COMMAND = "touch made.txt # " + "word " * 4000 + "end"


@pytest.fixture
def allowed(board, model):
    """Has the model make some calls, and gives the ask for the last, once that is carried out."""

    def allow(session, *calls):
        board.json("send", session, model.script(f"step{len(model.requests)}", *calls))
        ask = board.ask(session, "permission")
        whole = board.json("detail", ask["key"])["detail"]
        board.answer(ask, "--choice", "allow")
        board.finishes(session)
        return ask | {"whole": whole}

    return allow


@pytest.fixture
def folder(board):
    files = {"big.txt": LARGE, "dos.txt": "one\r\ntwo\r\none\r\n", "gone.txt": "last\n", "old.txt": "a\n"}
    for name, content in (files | {"kept.txt": "mine\n"}).items():
        (board.project / name).write_bytes(content.encode())
    (board.project / "link.txt").symlink_to("kept.txt")
    return board.project.resolve()


def test_claude_codes_asks_say_what_its_edits_do(board, model, folder, allowed):
    session = board.start_agent("claude", model, args=("--permission-mode", "manual"))

    def edit(tool, name, **given):
        path = {"file_path": str(folder / name)}
        return allowed(session, Call("Read", path | {"limit": 5}), Call(tool, path | given))

    assert edit("Write", "big.txt", content="new\n")["text"].startswith(
        "Overwrite big.txt (replaces its 300,000"
    )
    ask = edit("Edit", "dos.txt", old_string="one", new_string="1", replace_all=True)
    assert ask["text"] == "Edit dos.txt (in all 2 places)"
    assert (folder / "dos.txt").read_bytes() == b"1\r\ntwo\r\n1\r\n"
    assert "from CRLF to LF" in edit("Write", "dos.txt", content="1\ntwo\n1\n")["text"]
    assert (folder / "dos.txt").read_bytes() == b"1\ntwo\n1\n"
    ask = allowed(session, Call("Bash", {"command": LONG_COMMAND}))
    assert (ask["clipped"], ask["whole"]) == (True, LONG_COMMAND)


def test_geminis_asks_say_what_its_edits_do(board, model, folder, allowed):
    session = board.start_agent("gemini", model)

    def edit(tool, name, **given):
        return allowed(session, Call(tool, {"file_path": name} | given))

    ask = edit(
        "replace", "dos.txt", old_string="one", new_string="1", allow_multiple=True, instruction="Count"
    )
    assert (ask["text"], ask["detail"].count("\n+1")) == ("Edit dos.txt (in all 2 places)", 2)
    assert (
        edit("write_file", "dos.txt", content="new\n")["text"] == "Overwrite dos.txt (replaces its 3 lines)"
    )
    assert (folder / "dos.txt").read_bytes() == b"new\r\n"
    assert f"a link to {folder}/kept.txt" in edit("write_file", "link.txt", content="new\n")["text"]
    assert (folder / "kept.txt").read_text() == "new\n"
    ask = allowed(session, Call("run_shell_command", {"command": LONG_COMMAND}))
    assert (ask["clipped"], ask["whole"]) == (True, LONG_COMMAND)


def test_codexs_ask_says_what_its_patch_deletes_and_overwrites(board, model, folder, allowed):
    session = board.start_agent("codex", model)
    patch = """*** Begin Patch
*** Add File: big.txt
+new
*** Delete File: gone.txt
*** Update File: old.txt
*** Move to: kept.txt
@@
-a
+b
*** End Patch"""
    ask = allowed(session, Call("exec", {"input": f"await tools.apply_patch({json.dumps(patch)});"}))
    assert ask["text"].split(" · ") == [
        "Overwrite big.txt (replaces its 300,000 bytes; over 256 KB)",
        "Delete gone.txt",
        "Move old.txt over kept.txt (replaces its 1 line)",
    ]
    assert "gone.txt\n-last\n" in ask["detail"] and "kept.txt\n-mine\n" in ask["detail"]
    assert [(folder / name).read_text() for name in ("big.txt", "kept.txt")] == ["new\n", "b\n"]


def test_opencodes_asks_say_what_its_edits_do(board, model, folder, allowed):
    session = board.start_agent("opencode", model)

    def write(name, content):
        path = {"filePath": str(folder / name)}
        return allowed(session, Call("read", path | {"limit": 5}), Call("write", path | {"content": content}))

    assert "-one␍\n" in write("dos.txt", "one\ntwo\none\n")["detail"]
    assert (folder / "dos.txt").read_bytes() == b"one\ntwo\none\n"
    assert f"a link to {folder}/kept.txt" in write("link.txt", "new\n")["text"]
    ask = write("big.txt", "new\n")
    assert (ask["clipped"], ask["whole"].count("\n-line")) == (True, 60_000)
