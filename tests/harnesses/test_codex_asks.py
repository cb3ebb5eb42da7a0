"""Each kind of thing that the real Codex asks, on its default model unless a test says otherwise."""

import json

import pytest

from callboard.harnesses.transcribed import NOT_WHOLE
from support import agents
from support.board import eventually, stalled
from support.homes.codex import PLAIN_TOOLS
from support.model import DONE, Call, Reply
from support.sharing import SharesBoard, shared

pytestmark = pytest.mark.agents

ESCALATED = 'sandbox_permissions: "require_escalated"'
DATABASE = Call("request_user_input_async", {"questions": [{"title": "Which?", "options": ["One", "Two"]}]})


def script(source):
    return Call("exec", {"input": source})


def patch(name, *lines):
    return "\n".join(["*** Begin Patch", f"*** Add File: {name}", *(f"+{x}" for x in lines), "*** End Patch"])


def ids(ask):
    return [choice["id"] for choice in ask["choices"]]


def asks(board, model, session, *steps, kind="permission"):
    board.json("send", session, model.script(f"step{len(model.requests)}", *steps))
    return board.ask(session, kind)


def interrupt(board, session):
    """Callboard offers that at a stall."""
    board.configure("sessions.stall_minutes = 0.02")
    board.json("harnesses")
    board.answer(board.ask(session, "stall"), "--choice", "interrupt")
    board.wait(session, "idle")
    board.configure("")
    board.json("harnesses")


def test_what_a_script_computes_is_never_shown_as_what_it_writes_out(board, model):
    session = board.start_agent("codex", model)
    start = "true\n" * 60
    computed = f"""const cmd = {json.dumps(f"{start}touch said.txt")};
        await tools.exec_command({{cmd: cmd.replace("said", "done"), {ESCALATED}}});"""
    ask = asks(board, model, session, script(computed))
    assert ask["detail"].endswith(NOT_WHOLE) and "said" not in ask["detail"]
    board.answer(ask, "--choice", "allow")
    board.finishes(session)

    loop = f"for (const n of [1, 2]) await tools.exec_command({{cmd: `touch ${{n}}.txt`, {ESCALATED}}});"
    board.json("send", session, model.script("loop", script(loop)))
    for number in (1, 2):
        ask = board.ask(session, "permission")
        assert (ask["detail"], ask["detailFormat"]) == (f"touch {number}.txt", "command")
        board.answer(ask, "--choice", "allow")
    board.finishes(session)

    edit = f'await tools.apply_patch({json.dumps(patch("a.txt", "said"))}.replace("said", "done"));'
    ask = asks(board, model, session, script(edit))
    assert "+done" in ask["detail"] and "said" not in ask["detail"] and ask["detail"].endswith(NOT_WHOLE)
    board.answer(ask, "--choice", "allow")
    board.finishes(session)
    assert (board.project / "a.txt").read_text() == "done\n"
    entries = board.json("log", session, "--role", "tool")["entries"]
    assert [each["text"].split("\n")[-1] for each in entries] == [
        "touch done.txt",
        "touch 1.txt",
        "touch 2.txt",
        "a.txt",
    ]


def test_each_patch_of_a_script_is_shown_whole(board, model):
    session = board.start_agent("codex", model, "--cols", 50)
    lines = [f"line {number}" for number in range(40)]
    first, second = patch("a.txt", *lines), patch("b.txt", "other")
    source = f"const patch = `{first}`;\ntext(await tools.apply_patch(patch));"
    ask = asks(board, model, session, script(f"{source} await tools.apply_patch({json.dumps(second)})"))
    assert ask["detail"].split("\n") == ["*** Add File: a.txt", *(f"+{line}" for line in lines)]
    assert (ask["detailFormat"], ids(ask)) == ("diff", ["allow", "allow-always", "deny"])
    board.answer(ask, "--choice", "allow")
    ask = board.ask(session, "permission")
    assert ask["detail"] == "*** Add File: b.txt\n+other"
    board.answer(ask, "--choice", "deny")
    board.wait(session, "idle")
    entries = board.json("log", session, "--role", "tool")["entries"]
    assert [(each["text"], each["status"]) for each in entries] == [("a.txt", "done"), ("b.txt", "declined")]


class TestInAWideTerminal(SharesBoard):
    COLS = 120

    @shared
    def session(board, model, request):
        return board.start_agent("codex", model, "--cols", request.cls.COLS)

    def test_input_to_a_terminal_is_a_permission(self, board, model, session):
        source = f"""const sh = await tools.exec_command({{cmd: "sh", tty: true, yield_time_ms: 250,
                {ESCALATED}}});
            await tools.write_stdin({{session_id: sh.session_id, chars: "touch typed; exit\\n"}});"""
        board.answer(asks(board, model, session, script(source)), "--choice", "allow")
        ask = board.ask(session, "permission")
        assert ask["text"].startswith("Send input to terminal ")
        assert (ask["detail"], ids(ask)) == ('"touch typed; exit\\n"', ["allow", "deny"])
        board.answer(ask, "--choice", "allow")
        board.finishes(session)
        assert (board.project / "typed").exists()

    @pytest.mark.parametrize(("choice", "result"), [("deny", "cancelled"), ("allow", "Noted: milk")])
    def test_a_servers_tool_is_a_permission(self, board, model, session, choice, result):
        ask = asks(board, model, session, Call("mcp__notes__add_note", {"text": "milk"}))
        assert ask["text"] == 'Allow the notes MCP server to run tool "add_note"?'
        assert (ask["detail"], ask["choices"][0]["label"]) == ("text: milk", "Allow")
        assert ids(ask) == ["allow", "allow-always", "deny", "allow-forever"]
        board.answer(ask, "--choice", choice)
        board.finishes(session)
        assert result in model.last_result()

    def test_a_servers_request_is_a_question(self, board, model, session):
        board.answer(asks(board, model, session, Call("mcp__notes__ask_colour", {})), "--choice", "allow")
        ask = board.ask(session, "question")
        assert "Which colour?" in ask["text"] and [each["label"] for each in ask["choices"]] == [
            "red",
            "blue",
        ]
        board.answer(ask, "--choice", "2")
        board.finishes(session)
        assert "blue" in model.last_result()


class TestInANarrowTerminal(TestInAWideTerminal):
    COLS = 50


def test_plain_tools_ask_for_a_command_an_edit_and_permissions(board, model):
    features = ["--enable", "request_permissions_tool", "--enable", "exec_permission_approvals"]
    session = board.start_agent("codex", model, args=[*PLAIN_TOOLS, *features])
    for prompt, detail in (
        ("do shell a.txt", "touch a.txt"),
        ("do edit b.txt", "*** Add File: b.txt\n+hello"),
    ):
        board.json("send", session, prompt)
        ask = board.ask(session, "permission")
        assert ask["detail"] == detail
        board.answer(ask, "--choice", "allow")
        board.finishes(session)
    assert "exec" not in model.requests[0].tools

    more = {"file_system": {"write": [str(board.project)]}}
    command = {"cmd": "touch c.txt", "sandbox_permissions": "with_additional_permissions"}
    ask = asks(board, model, session, Call("exec_command", command | {"additional_permissions": more}))
    assert ask["text"].startswith("Run with permission to write `") and ask["detail"] == "touch c.txt"
    board.answer(ask, "--choice", "deny")
    board.wait(session, "idle")

    request = Call("request_permissions", {"reason": "To build", "permissions": more})
    ask = asks(board, model, session, request, Call("exec_command", {"cmd": "touch d.txt"}))
    assert ask["text"] == "Grant these permissions: To build" and ask["detail"].startswith("write `")
    assert ids(ask) == ["allow-always", "deny", "allow-turn", "allow-reviewed"]
    board.answer(ask, "--choice", "allow-turn")
    board.finishes(session)
    assert {path.name for path in board.project.glob("*.txt")} == {"a.txt", "b.txt", "d.txt"}


def test_a_question_outlives_its_turn_and_the_sidecar(board, model):
    session = board.start_agent("codex", model)
    ask = asks(board, model, session, DATABASE, "Meanwhile", kind="question")
    board.row(session, lambda row: row["lastWords"] == "Meanwhile")
    board.kill_sidecar()
    assert [each["key"] for each in board.json("asks")["asks"]] == [ask["key"]]
    board.answer(ask, "--text", "Both, see @README.md\nand $HOME")
    assert board.finishes(session)["lastWords"] == DONE
    assert '"answer":"Both, see @README.md\\nand $HOME"' in model.last_result()
    said = board.json("log", session, "--role", "user")["entries"][-1]["text"]
    assert said == "Which? Both, see @README.md\nand $HOME"


def test_an_answer_that_a_stall_left_in_the_input_box_can_be_given_again(board, model):
    session = board.start_agent("codex", model)
    ask = asks(board, model, session, DATABASE, "Meanwhile", kind="question")
    pid = board.row(session, lambda row: row["lastWords"] == "Meanwhile" and not row["background"])["pid"]
    with stalled(pid):
        assert board.run("answer", ask["key"], "--choice", "2").returncode == 1
    board.answer(board.ask(session, "question"), "--choice", "2")
    assert board.finishes(session)["lastWords"] == DONE
    assert model.last_result().count('"answer":"Two"') == 1


def test_a_question_is_answered_once_while_a_command_runs(board, model):
    session = board.start_agent("codex", model)
    waits = Call("exec_command", {"cmd": "until [ -e go ]; do sleep 0.1; done", "yield_time_ms": 30000})
    ask = asks(board, model, session, DATABASE, waits, kind="question")
    board.wait_for_text(session, "until [ -e go ]")
    board.answer(ask, "--choice", "2")
    # Codex may cut its wait for the command short, so the turn can be over by now.
    assert board.json("asks")["asks"] == []
    (board.project / "go").touch()
    board.finishes(session)
    assert model.requests[-1].text.count('"answer":"Two"') == 1
    assert len(board.feed.asks_of(session)) == 1


def test_a_question_never_answers_a_dialog_that_covers_it(board, model):
    session = board.start_agent("codex", model)
    command = Call("exec_command", {"cmd": "touch a.txt", "sandbox_permissions": "require_escalated"})
    permission = asks(board, model, session, DATABASE, command)
    question = board.ask(session, "question")
    assert board.refusal("answer", question["key"], "--choice", "1")["code"] == "dialog_open"
    board.answer(permission, "--choice", "deny")
    board.answer(board.ask(session, "question"), "--choice", "1")
    model.wait_for('"answer":"One"')
    assert not (board.project / "a.txt").exists()


def test_a_question_closes_when_it_is_dealt_with_in_the_terminal(board, model):
    session = board.start_agent("codex", model)
    terminal = board.viewer(session)
    for number, key in enumerate([b"2", b"\x1d"], 1):
        asks(board, model, session, DATABASE, Reply(DONE, hold=""), Reply(DONE, hold=""), kind="question")
        board.wait_for_text(session, "to answer")
        terminal.type(b"\x1b[1;2D")
        board.wait_for_text(session, "1. One")
        terminal.type(key)
        board.row(session, lambda row: row["state"] == "working")
        # While the answer is on its way, Esc would send it, and not end the turn.
        eventually(lambda: model.saw('"answer":"Two"'), "the answer to reach the model")
        terminal.type(b"\x1b")
        board.wait(session, "idle")
        assert len(board.feed.asks_of(session)) == number

    asks(board, model, session, DATABASE, "Meanwhile", kind="question")
    board.row(session, lambda row: row["lastWords"] == "Meanwhile")
    terminal.type(b"\x1b[200~do say never mind\x1b[201~\r")
    assert board.finishes(session)["lastWords"] == "never mind"


def test_a_prompt_is_submitted_whatever_it_starts_or_ends_with(board, model):
    (board.project / "README.md").touch()
    session = board.start_agent("codex", model)
    for prompt in ("explain @README.md", "rename $total", "who is @", "!touch run.txt", "/tmp is full"):
        assert board.json("send", session, prompt, "--wait")["delivery"] == "confirmed"
        assert model.requests[-1].prompts[-1] == prompt
    assert not (board.project / "run.txt").exists()


def test_vim_mode_takes_prompts_and_interrupts_in_either_mode(board, model):
    session = board.start_agent("codex", model, args=["-c", "tui.vim_mode_default=true"])
    for mode in ("INSERT", "NORMAL"):
        board.wait_for_text(session, mode)
        board.json("send", session, "do hold $name")
        model.wait_held()
        interrupt(board, session)


def test_our_keys_follow_the_users_keymap(board, model):
    agent = agents.prepare("codex", board.home, board.project, model)
    keymap = {
        "composer": {"submit": "ctrl-enter"},
        "editor": {"insert_newline": "enter"},
        "list": {"accept": "f9", "move_down": "alt-n", "move_up": "alt-p"},
        # Each would do the opposite of the item that has its number.
        "approval": {"approve": "3", "decline": "1", "approve_for_prefix": []},
    }
    config = board.home / ".codex" / "config.toml"
    agents._update(config, {"tui": {"keymap": keymap}})
    config.write_bytes(config.read_bytes().replace(b"\n", b"\r\n"))
    session = board.start("codex", "--", "-c", "tui.keymap.chat.interrupt_turn=f12", env=agent.env)
    for choice in ("deny", "allow"):
        board.json("send", session, f"do shell {choice}.txt")
        ask = board.ask(session, "permission")
        assert ids(ask) == ["allow", "allow-always", "deny"] and ask["choices"][0]["label"] == "Yes, proceed"
        board.answer(ask, "--choice", choice)
        board.wait(session, "idle")
    assert [path.name for path in board.project.glob("*.txt")] == ["allow.txt"]

    board.answer(asks(board, model, session, DATABASE, kind="question"), "--choice", "2")
    model.wait_for('"answer":"Two"')
    board.finishes(session)

    board.json("send", session, "do hold")
    model.wait_held()
    interrupt(board, session)

    agents._update(config, {"tui": {"keymap": {"composer": {"submit": []}}}})
    assert "tui.keymap.composer.submit" in board.refusal("send", session, "do text")["message"]
