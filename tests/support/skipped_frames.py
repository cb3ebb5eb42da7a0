"""Runs Claude Code, and shows what follows the key 1 as one frame with no report, as it may when busy."""

import fcntl
import os
import pty
import re
import select
import sys
import termios
import time
import tty

REPORT = re.compile(rb"\x1b\]7501;[^\a]*\a")
END_OF_FRAME = b"\x1b[?2026l"
# In seconds: long enough for a quick command and the next dialog.
HOLD = 3


def main():
    pid, program = pty.fork()
    if pid == 0:
        os.execvp(sys.argv[1], sys.argv[1:])
    fcntl.ioctl(program, termios.TIOCSWINSZ, fcntl.ioctl(0, termios.TIOCGWINSZ, bytes(8)))
    tty.setraw(0)
    held, until = b"", 0
    while True:
        for source in select.select([0, program], [], [], 0.1)[0]:
            data = os.read(source, 65536)
            if source == 0:
                until = time.monotonic() + HOLD if data == b"1" else until
                os.write(program, data)
            elif until:
                held += data
            else:
                os.write(1, data)
        if until and time.monotonic() > until:
            os.write(1, REPORT.sub(b"", held).replace(END_OF_FRAME, b"") + END_OF_FRAME)
            held, until = b"", 0


if __name__ == "__main__":
    main()
