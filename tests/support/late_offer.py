"""Runs a command, and shows its offer of auto mode only once someone has typed at the input box before it.

Claude Code shows that box for some 30 ms. This stretches the moment, as a busy machine can. What is typed
meanwhile goes to the program, and into the file that is the first argument.
"""

import fcntl
import os
import pty
import select
import sys
import termios
import time
import tty
from pathlib import Path

BOX = b"manual"
# Seconds after the paste. Whoever presses Enter without seeing an echo does so by then.
HOLD = 5


def main():
    pid, program = pty.fork()
    if pid == 0:
        os.execvp(sys.argv[2], sys.argv[2:])
    fcntl.ioctl(program, termios.TIOCSWINSZ, fcntl.ioctl(0, termios.TIOCGWINSZ, bytes(8)))
    tty.setraw(0)
    shown, typed, until = b"", b"", None
    while until is None or time.monotonic() < until:
        ready = select.select([0] if BOX in shown else [0, program], [], [], 0.1)[0]
        if program in ready:
            # A byte at a time, since the offer can come in one piece with the box.
            shown += (byte := os.read(program, 1))
            os.write(1, byte + b"\x1b[?2026l" * (BOX in shown))
        if 0 in ready:
            typed += (keys := os.read(0, 4096))
            os.write(program, keys)
            until = until or (time.monotonic() + HOLD if b"\x1b[201~" in typed else None)
    Path(sys.argv[1]).write_bytes(typed)
    while True:
        for source in select.select([0, program], [], [])[0]:
            os.write(1 if source == program else program, os.read(source, 4096))


if __name__ == "__main__":
    main()
