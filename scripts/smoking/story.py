"""The steps of the smoke test, in order. They share one sidecar."""

import asyncio
import importlib
import json
import os
import re
import sys
import venv
from pathlib import Path

import psutil

import callboard
from callboard.client import Callboard, Refusal
from callboard.harnesses.gemini import files as gemini
from callboard.system import children, framing, sockets
from callboard.system.trees import is_alive
from callboard.trackers import remotes
from smoking.user import TIMEOUT, TOY, User, eventually

AWKWARD = ["a b", "", 'say "hi" & echo ran > ran', "^caret!", "back\\", '\\"', "(é|<)"]
UNQUOTABLE = ["two\nlines", "100% %PATH%"]
# How a module says that it is for the other platforms.
FOREIGN = f'assert sys.platform {"!=" if sys.platform == "win32" else "=="} "win32"'
NPM_SHIM = (
    "@ECHO off\nGOTO start\n:find_dp0\nSET dp0=%~dp0\nEXIT /b\n:start\nSETLOCAL\nCALL :find_dp0\n"
    '"%dp0%\\{}"   %*\n'
)


class Story:
    def __init__(self, user: User) -> None:
        self.user = user
        os.environ.clear()
        os.environ.update(user.env)
        os.chdir(user.home)
        self.board = Callboard()

    def steps(self) -> list[str]:
        names = [name for name in vars(Story) if name.startswith("check_")]
        return [name for name in names if sys.platform == "win32" or not name.endswith("_on_windows")]

    def enter(self, session: str, line: str, answer: str) -> str:
        self.board.call("type", session=session, text=f"{line}\r")
        return self.shows(session, answer)

    def shows(self, session: str, pattern: str) -> str:
        try:
            self.board.wait(session, match=pattern, timeout=TIMEOUT)
        except Refusal as refusal:
            raise AssertionError(f"{refusal} It shows:\n{self.board.text(session)}") from None
        return self.board.text(session, scrollback=True)

    def kill_the_sidecar(self) -> None:
        sidecar = psutil.Process(self.board.call("status")["sidecar"]["pid"])
        sidecar.kill()
        eventually(lambda: not is_alive(sidecar))

    def check_imports(self) -> None:
        package = Path(callboard.__file__).parent
        for file in package.rglob("*.py"):
            is_optional = file.stem == "__main__" or "ghostty" in file.stem
            if not is_optional and FOREIGN not in file.read_text("utf-8"):
                words = file.relative_to(package.parent).with_suffix("").parts
                importlib.import_module(".".join(words).removesuffix(".__init__"))

    def check_election(self) -> None:
        reports = [self.user.result(each) for each in [self.user.begin("up", "--json") for _ in range(3)]]
        assert len({report["sidecar"]["pid"] for report in reports}) == 1, reports
        # A config that was not taken would let a real Claude Code start below.
        assert not reports[0]["warnings"], reports[0]
        assert sockets.is_private(Path(reports[0]["socket"]))

    def check_start_type_and_text(self) -> None:
        started = self.user.run("start", "--name", "toy", "--cols", "100", "--rows", "30", "--", *TOY)
        assert "session" in started, started
        self.shows("toy", "^ready")
        self.user.run("type", "toy", "héllo\r")
        self.shows("toy", "^got")
        assert "got 'h\\xe9llo'" in self.user.run("text", "toy")["text"]
        self.enter("toy", "size", "^size 100x30")

    def check_attach(self) -> None:
        """A person's shell gives it a terminal to run in."""
        self.board.start("shell", name="outer", cols=90, rows=20)
        self.shows("outer", r"\S")
        self.enter("outer", "callboard attach toy && echo it returned", "^size 100x30")
        self.enter("outer", "size", "^size 90x20")
        assert "size 90x20" in self.board.text("toy")
        self.board.call("type", session="outer", text="\x1d")
        self.shows("outer", r"\[detached\]\s+it returned")

    def check_an_agent_without_its_token(self) -> None:
        self.board.start(args=TOY, name="other")
        self.shows("other", "^ready")
        assert "is for people" in self.enter("other", "without-token mute", "^it returned 1")
        self.enter("other", "exit 7", "last words")
        assert self.board.wait("other", state="ended", timeout=TIMEOUT).exit_code == 7

    def check_stdio(self) -> None:
        request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "ls", "params": {}}).encode()
        stdio = self.user.begin("stdio")
        output, complaint = stdio.communicate(framing.message(request), TIMEOUT)
        assert stdio.returncode == 0 and b'"name":"toy"' in output, (output, complaint)

    def check_slow_pattern(self) -> None:
        self.enter("toy", "a" * 60, "^got 'a")
        assert self.user.run("wait", "toy", "--match", "(a+)+b")["error"]["code"] == "slow_pattern"

    def check_hook_and_killed_sidecar(self) -> None:
        self.board.start("claude", name="agent")
        self.shows("agent", "^ready")
        self.board.call("type", session="agent", text="permit\r")
        assert eventually(self.board.asks)[0].detail == "make é"
        self.enter("toy", "count 60 go", "^counting")
        (self.user.home / "go").touch()
        self.shows("toy", "^line")
        self.kill_the_sidecar()
        # Nobody calls meanwhile, so it is the keeper that starts the next.
        eventually(lambda: self.user.run("status")["sidecar"])
        numbers = re.findall(r"(?m)^line (\d+)", self.shows("toy", "^counted"))
        assert numbers == [str(number) for number in range(60)], numbers
        self.board.answer(self.board.asks()[0], "allow")
        self.shows("agent", "^hook says allow")

    def check_history(self) -> None:
        message = {"role": "user", "content": "Polish the trombone"}
        # On Windows, the editor writes a drive in lower case, and Gemini CLI the whole path.
        cwd = os.path.normcase(self.user.home)
        row = {"type": "user", "uuid": "1", "sessionId": "c1", "cwd": cwd, "message": message}
        folder = self.user.home / ".claude" / "projects" / "p"
        folder.mkdir(parents=True)
        (folder / "c1.jsonl").write_text(json.dumps(row | {"timestamp": "2026-01-01T00:00:00Z"}) + "\n")
        eventually(lambda: "Polish" in str(self.board.call("search", query="trombone", cwd=self.user.home)))

    def check_folders_on_windows(self) -> None:
        """Where other programs keep their files."""
        home = self.user.home
        (home / ".gemini").mkdir()
        (home / ".gemini" / "projects.json").write_text(json.dumps({"projects": {str(home).lower(): "p"}}))
        pid = self.board.call("show", session="toy")["session"]["pid"]
        assert gemini.home_folder(pid) == home / ".gemini"
        assert gemini.project_folder(home / ".gemini", pid) == home / ".gemini" / "tmp" / "p"
        (home / "GitHub CLI").mkdir()
        (home / "GitHub CLI" / "hosts.yml").write_text("git.example:\n")
        assert "git.example" in remotes._signed_in_to({"APPDATA": str(home)})

    def check_the_editors_variables_on_windows(self) -> None:
        """Node leaves `Path` as Windows spells it."""
        for name in ("ffmpeg.exe", "whisper-cli.exe", "ggml-base.bin"):
            (self.user.folder / name).touch()
        status = self.board.call("dictation/status", env={"Path": str(self.user.folder)})
        assert "dshow" in str(status), status

    def check_batch_files_on_windows(self) -> None:
        plain, shim = self.user.home / "plain.cmd", self.user.home / "shim.cmd"
        plain.write_text('@"{}" "{}" %*\n'.format(*TOY), "ascii")
        venv.create(self.user.home / "tool")
        shim.write_text(NPM_SHIM.format(r"tool\Scripts\python.exe"), "ascii")
        assert self.given(["./plain"], AWKWARD) == AWKWARD
        assert self.given(["./shim", TOY[1]], AWKWARD + UNQUOTABLE) == AWKWARD + UNQUOTABLE
        for word in UNQUOTABLE:
            assert "batch file" in self.user.run("start", "--", "./plain", word)["error"]["message"]
        assert not (self.user.home / "ran").exists()

    def given(self, program: list[str], words: list[str]) -> list[str]:
        record = self.user.home / "arguments.json"
        env = self.user.env | {"TOY_ARGUMENTS": str(record)}
        session = self.board.start(args=[*program, *words], env=env)
        self.shows(session.id, "^ready")
        self.board.stop(session)
        return list(json.loads(record.read_bytes()))

    def check_shell(self) -> None:
        """It has `callboard` on its PATH."""
        self.board.start("shell", name="shell")
        self.shows("shell", r"\S")
        self.board.call("type", session="shell", text="callboard ask --wait Proceed\r")
        asks = eventually(lambda: [ask for ask in self.board.asks() if ask.text == "Proceed"])
        self.board.answer(asks[0], text="gladly")
        self.shows("shell", "^gladly")

    def check_supervisor(self) -> None:
        """What the Lead and agents-cli run on."""

        async def run() -> None:
            (given := self.user.home / "given").write_text("word\n")
            argv = [
                sys.executable,
                "-c",
                "import os, time; print(os.getpid(), input(), flush=True); time.sleep(600)",
            ]
            lock = self.user.home / "lock"
            supervisor = await children.start_supervised(
                argv, lock, env=self.user.env, limit=1024, stdin=str(given)
            )
            pid, word = (await supervisor.stdout.readline()).split()
            command = psutil.Process(int(pid))
            supervisor.stdin.close()
            await supervisor.communicate()
            assert word == b"word" and not is_alive(command)

        asyncio.run(asyncio.wait_for(run(), TIMEOUT))

    def check_stop(self) -> None:
        pid = re.findall(r"orphan (\d+)", self.enter("toy", "orphan", r"^orphan \d+ runs"))[0]
        orphan = psutil.Process(int(pid))
        assert self.user.run("stop", "toy")["session"]["state"] == "ended"
        assert not is_alive(orphan)

    def check_killed_keeper_on_windows(self) -> None:
        psutil.Process(self.board.call("status")["keeper"]["pid"]).kill()
        self.board.wait("agent", state="ended", timeout=TIMEOUT)
        self.board.call("restore", session="agent")
        self.shows("agent", "^ready")

    def check_shutdown(self) -> None:
        status = self.board.call("status")
        daemons = [psutil.Process(status[name]["pid"]) for name in ("sidecar", "keeper")]
        feed = self.board.watch()
        next(feed)
        assert self.user.run("shutdown", "--force") == {}
        # It ends only if it was told why the sidecar left.
        assert list(feed)[-1].reason == "shutdown"
        eventually(lambda: not any(map(is_alive, daemons)))
