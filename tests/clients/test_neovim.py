"""The plugin in real Neovim, on a terminal, driven by keys."""

import json
import shlex

import pytest

from support.board import TIMEOUT, eventually
from support.programs import ScriptedProgram, report
from support.tools import ROOT, need

pytestmark = pytest.mark.slow


class Neovim:
    """It runs in a shell that a person opened, whose session is also the test's terminal."""

    def __init__(self, board):
        init = board.root / "init.lua"
        init.write_text(f"""
            vim.opt.runtimepath:prepend({json.dumps(str(ROOT / "extension" / "nvim"))})
            require("callboard").setup({{ command = {json.dumps(board.command[0])} }})
            vim.o.laststatus, vim.o.cmdheight = 3, 4
            vim.o.statusline = "<%{{v:lua.require'callboard'.statusline()}}>"
        """)
        self.board, self.id = board, board.start("shell", "--name", "nvim", "--cols", 150, "--rows", 40)
        self.rpc = board.rpc()
        self.press(f"exec {shlex.join([str(need('nvim')), '-u', str(init), '-i', 'NONE', '-n'])}\r")
        self.see("^<(Callboard: \\d.*)?>")

    def press(self, keys):
        self.rpc.call("type", session=self.id, text=keys)

    def see(self, pattern):
        self.rpc.request("wait", session=self.id, match=pattern, timeout=TIMEOUT - 20)
        response = self.rpc.response()
        assert "result" in response, f"{pattern!r} never showed in:\n{self.screen()}"
        return response["result"]["match"]

    def pick(self, label):
        number = self.see(rf"^\d+(?=: {label})(?=(?:.*\n)+Type number.*: *\s*\Z)")
        self.press(f"{number}\r")

    def screen(self):
        return self.rpc.call("text", session=self.id)["text"]


@pytest.mark.agents
def test_it_answers_a_real_agents_permission_and_form(board, model):
    agent = board.start_agent("claude", model, "--name", "fixer")
    nvim = Neovim(board)
    board.json("send", agent, "do shell made.txt")
    nvim.see("<Callboard: 1 needs you>")
    nvim.press(":Callboard\r")
    nvim.see(r"Your move  1.*\n.*fixer(.*\n)+.*touch made\.txt")
    nvim.press("a")
    nvim.see(r"^fixer: .*touch made\.txt")
    nvim.pick("Yes *$")
    eventually((board.project / "made.txt").exists, "the command to run")
    nvim.see("<Callboard: 1 finished>")
    (answered,) = board.json("timeline", "--verb", "answer")["events"]
    assert (answered["actor"]["kind"], answered["actor"]["client"]) == ("person", "neovim")

    board.json("send", agent, "do form")
    nvim.see("<Callboard: 1 needs you>")
    nvim.press(":Callboard answer\r")
    for label in ("SQLite", r"\[ \] Auth", r"\[ \] Logs", "Done"):
        nvim.pick(label)
    model.wait_for("Auth, Logs")
    assert "SQLite" in model.last_result()


def test_it_attaches_and_holds_to_what_it_knows(board):
    program = ScriptedProgram(board, "--name", "50% %{1+1} done")
    nvim = Neovim(board)
    nvim.press(":Callboard\r")
    nvim.see(r"50% %\{1\+1\} done  Running")

    # An answer that is picked after its ask has gone reaches nothing.
    program.say(report("blocked", "First?"))
    nvim.see("<Callboard: 1 needs you>")
    nvim.press("a")
    nvim.pick("Type an answer")
    nvim.see("^Answer:")
    program.say(report("blocked", "Second?"))
    nvim.press("late\r")
    nvim.see("is not open")
    nvim.press("\x1b:Callboard answer\r")
    nvim.see(r"done: Second\?")
    nvim.pick("Type an answer")
    nvim.see("^Answer:")
    nvim.press("Zoë\r")
    program.wait_to_hear("Zoë\r".encode())
    assert b"late" not in program.heard()
    program.say(report("idle"))

    # A long command is never offered as if all of it showed.
    lines = "\n".join(f"step {number}" for number in range(1, 3001))
    board.json("ask", "Run these?", "--session", program.id, "--detail", lines, "--choice", "Go")
    nvim.see("<Callboard: 1 needs you>")
    nvim.press("\x1b:Callboard answer\r")
    nvim.see("only its start shows")
    nvim.pick("Read it all")
    nvim.press("G")
    nvim.see("^step 3000")
    nvim.press("a")
    nvim.pick("Go")
    nvim.see("^<>")

    nvim.press(f"\x1b:Callboard attach {program.id}\r")
    nvim.see("^ready")
    nvim.press("typed")
    program.wait_to_hear(b"typed")
    nvim.press("\x1d")
    nvim.see("Enter attach")

    nvim.press(":Callboard start --name made -- sh -c echo\\ begun;cat\r")
    nvim.see("^begun")
    nvim.press("\x1d")
    nvim.see("Enter attach")
    nvim.press(":Callboard stop ma\t\r")
    nvim.see("made: stop it")
    nvim.pick("Stop")
    board.wait("made", "ended")
    nvim.press(f":Callboard send {program.id}\r")
    nvim.see("done >")
    nvim.press("Go on\r")
    program.wait_to_hear(b"Go on\r")
    program.say(report("working"))

    board.kill_sidecar()
    nvim.rpc = board.rpc()
    board.json("rename", program.id, "renamed")
    nvim.see("renamed")
    nvim.press(":checkhealth callboard\r")
    nvim.see("OK The sidecar runs(.*\n)+.*connection is connected(.*\n)+.*OK config")
    assert "ERROR" not in nvim.screen()
