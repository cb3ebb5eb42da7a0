"""The program in the smoke test's terminals. It prints its arguments, and then obeys each line."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

LEAVE_AN_ORPHAN = """
import subprocess, sys
flags = getattr(subprocess, "DETACHED_PROCESS", 0)
orphan = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"], creationflags=flags)
print("orphan", orphan.pid, "runs")
"""


def run_hook(event: str, payload: dict[str, object]) -> bytes:
    """As Claude Code does, from the plugin that it is given."""
    plugin = next(word.partition("=")[2] for word in sys.argv if word.startswith("--plugin-dir="))
    hook = json.loads(Path(plugin, "hooks", "hooks.json").read_bytes())["hooks"][event][0]["hooks"][0]
    command = [hook["command"], *hook["args"]] if "args" in hook else hook["command"]
    given = json.dumps({"hook_event_name": event, **payload}).encode()
    return subprocess.run(command, shell="args" not in hook, input=given, stdout=subprocess.PIPE).stdout


def obey(words: list[str]) -> None:
    match words:
        case ["size"]:
            print("size {}x{}".format(*os.get_terminal_size()))
        case ["count", most, signal]:
            print("counting")
            while not Path(signal).exists():
                time.sleep(0.01)
            for number in range(int(most)):
                print(f"line {number}")
                time.sleep(0.01)
            print("counted")
        case ["orphan"]:
            # It has no parent, none of the session's variables and, on Windows, no console.
            env = {name: value for name, value in os.environ.items() if not name.startswith("CALLBOARD")}
            subprocess.run([sys.executable, "-c", LEAVE_AN_ORPHAN], env=env)
        case ["permit"]:
            reply = run_hook("PermissionRequest", {"tool_name": "Bash", "tool_input": {"command": "make é"}})
            print("hook says", json.loads(reply)["hookSpecificOutput"]["decision"]["behavior"])
        case ["without-token", *command]:
            del os.environ["CALLBOARD_TOKEN"]
            print("it returned", subprocess.run([sys.executable, "-m", "callboard", *command]).returncode)
        case ["exit", code]:
            print("last words")
            sys.exit(int(code))
        case _:
            print("got", ascii(" ".join(words)))


if record := os.environ.get("TOY_ARGUMENTS"):
    Path(record).write_text(json.dumps(sys.argv[1:]), "utf-8")
print("ready")
for line in sys.stdin:
    obey(line.split())
