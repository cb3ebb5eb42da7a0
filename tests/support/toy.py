"""A small agent-like program, for faults that no real CLI shows on demand. `CONFIG` makes it a harness.

It appends every byte that it reads to `keys.log`, and every prompt and answer to `acts.log`.

    ask NAME...   a dialog for each name in turn        work    busy until SIGUSR1
    fail TEXT     a failure                             quote   a reply that looks like a dialog
    /clear        empties its box, hides it a moment later, and drops all keys until it is back
    SIGUSR2       withdraws the dialog for the next     --menu  starts at a menu that no rule knows
    --deaf SECONDS  ignores Enter for that long after a paste
    --lag SECONDS   takes that long to notice a paste
    --early-box     shows an input box before it listens, until SIGUSR1
    SIGWINCH        clears the screen, and draws it again at SIGURG
"""

import argparse
import json
import os
import re
import signal
import sys
import termios
import time
import tty
from pathlib import Path

CONFIG = f"""
[harness.toy]
label = "Toy"
command = {json.dumps([sys.executable, __file__])}
resume = ["--resumed"]
account = ["TOY_HOME"]
skips_approvals = ["--yolo"]
brackets_paste = true
input_box = {{ match = '^> ?(?P<draft>.*)\\n-----' }}
title = [{{ match = "toy busy", state = "working" }}]
failure = [{{ match = '^Limit: (?P<text>.*)\\n>', kind = "limit" }}, {{ match = '^Error: (?P<text>.*)\\n>' }}]

[[harness.toy.dialog]]
kind = "permission"
match = '^Run (?P<detail>.*)\\n(?P<text>Allow it\\?)'
choices = [{{ id = "allow", match = "Yes" }}, {{ id = "deny", match = "No" }}]
"""
# A harness that only shows what a test writes to its terminal.
STREAMER = """
[harness.streamer]
command = ["cat"]
input_box = { match = '^> ?(?P<draft>.*)\\n-----' }
screen = [{ match = '^Working', state = "working" }]
dialog = [{ kind = "question", match = '^(?P<text>Which\\?)' }]
"""
DIALOG = ["Run {}", "Allow it?", "> 1. Yes", "  2. No"]
MENU = ["A new version is out", "> 1. Update now", "  2. Later"]


def note(name, content):
    with Path(name).open("ab") as log:
        log.write(content)


class Toy:
    def __init__(self, options):
        self.options, self.at_menu = options, options.menu
        self.said, self.dialogs, self.draft, self.busy, self.pasted_at = ["Toy 1.0"], [], "", False, 0

    def draw(self):
        box = [f"> {self.draft}" if self.draft else "> \x1b[2mAsk me anything\x1b[m", "-----"]
        dialog = [line.format(*self.dialogs) for line in DIALOG] if self.dialogs else None
        lines = self.said[-10:] + (MENU if self.at_menu else dialog or box)
        title = "toy busy" if self.busy else "toy"
        os.write(1, (f"\x1b]0;{title}\a\x1b[?2004h\x1b[H\x1b[J" + "\r\n".join(lines)).encode())

    def take(self, keys):
        for paste, key in re.findall(r"\x1b\[200~(.*?)\x1b\[201~|(\x1b\[.|.)", keys, re.DOTALL):
            if self.at_menu:
                self.at_menu = key not in ("1", "2", "\r")
            elif self.dialogs:
                if key in ("1", "2", "\r"):
                    note("acts.log", f"{'denied' if key == '2' else 'ran'} {self.dialogs[0]}\n".encode())
                    self.next_dialog()
            elif paste:
                time.sleep(self.options.lag)
                self.draft, self.pasted_at = self.draft + paste, time.monotonic()
            elif key == "\r" and self.draft == "/clear":
                self.clear()
            elif key == "\r":
                if time.monotonic() > self.pasted_at + self.options.deaf:
                    self.submit()
            elif key == "\x1b":
                self.busy = False
            else:
                self.draft = "" if key == "\x15" else self.draft + key

    def clear(self):
        self.draft = ""
        self.draw()
        time.sleep(0.3)
        os.write(1, b"\x1b[H\x1b[JClearing")
        time.sleep(1.2)
        termios.tcflush(0, termios.TCIFLUSH)

    def submit(self):
        prompt, self.draft, self.busy = self.draft, "", True
        note("acts.log", f"prompt {prompt}\n".encode())
        self.said.append(f"You: {prompt[:60]!r}")
        self.draw()
        word, _, rest = prompt.partition(" ")
        if word == "ask":
            self.dialogs = rest.split()
        elif word != "work":
            # Long enough for the title to be seen.
            time.sleep(0.5)
            self.said += {"fail": [rest], "quote": [line.format("it") for line in DIALOG]}.get(
                word, ["Done."]
            )
            self.busy = False

    def next_dialog(self, *_):
        self.dialogs.pop(0)
        self.busy = bool(self.dialogs)
        self.draw()

    def blink(self, *_):
        os.write(1, b"\x1b[H\x1b[Jredrawing")
        signal.sigwait([signal.SIGURG])
        self.draw()

    def finish(self, *_):
        self.busy = False
        self.draw()


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--menu", action="store_true")
    parser.add_argument("--early-box", action="store_true")
    parser.add_argument("--deaf", type=float, default=0)
    parser.add_argument("--lag", type=float, default=0)
    toy = Toy(parser.parse_known_args()[0])
    tty.setraw(0)
    signal.signal(signal.SIGUSR1, toy.finish)
    signal.signal(signal.SIGUSR2, toy.next_dialog)
    signal.signal(signal.SIGWINCH, toy.blink)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGURG])
    for name in ("keys.log", "acts.log"):
        note(name, b"")
    if toy.options.early_box:
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        os.write(1, b"> \r\n-----")
        signal.sigwait([signal.SIGUSR1])
    while True:
        toy.draw()
        note("keys.log", keys := os.read(0, 1 << 16))
        toy.take(keys.decode())


if __name__ == "__main__":
    main()
