"""What `attach` draws, and which keys it keeps to itself."""

import contextlib
import json
import os
import re
import sys

from callboard.rpc.connection import Connection
from callboard.system import framing, streams

# Ctrl-]: plain, in the kitty protocol (with or without lock keys), and with modifyOtherKeys.
DETACH = re.compile(rb"\x1d|\x1b\[93(?::\d*)*;(?:5|69|133|197)(?::1)?u|\x1b\[27;5;93~")
PASTE = re.compile(rb"\x1b\[20([01])~")
# Undoes whatever a program may have turned on, and keeps what it printed.
RESET_MODES = (
    b"\x18\x1b[?2026l\x1b[<99u%b\x1b[<99u\x1b[=0u\x1b[>4m"
    b"\x1b[?1;5;9;45;66;1000;1002;1003;1004;1005;1006;1015;1016;2004;2031l\x1b[4;20l\x1b>"
    b"\x1b7\x1b[?6l\x1b[r\x1b8\x1b[?7;25h\x1b[0 q\x1b[m\x1b(B\x0f\x1b]8;;\x1b\\"
    b"\x1b]104\x1b\\\x1b]110\x1b\\\x1b]111\x1b\\\x1b]112\x1b\\"
)
SAVE_TITLE, RESTORE_TITLE = b"\x1b[22;0t", b"\x1b[23;0t"
# A snapshot starts with this, which would take the user's own scrollback with it.
WIPE = b"\x1bc\x1b[3J"
ALTERNATE_SCREEN = re.compile(rb"\x1b\[\?(?:[\d;]*;)?(?:1049|1047|47)(?:;[\d;]*)?([hl])|\x1bc")

# What to tell the user, and the exit status.
Ending = tuple[str, int]


def own_size() -> dict[str, int]:
    for fd in (1, 0):
        with contextlib.suppress(OSError):
            cols, rows = os.get_terminal_size(fd)
            if cols and rows:
                return {"cols": min(max(cols, 2), 1000), "rows": min(rows, 500)}
    return {}


class Viewer:
    def __init__(self) -> None:
        self._pasting = False
        self._has_drawn = False
        self._on_alternate_screen = False

    def type(self, connection: Connection, keys: bytes) -> bool:
        """Returns whether to detach. Raises Lost."""
        marks = PASTE.findall(keys)
        detach = None if marks or self._pasting else DETACH.search(keys)
        self._pasting = marks[-1] == b"0" if marks else self._pasting
        if keys := keys[: detach.start()] if detach else keys:
            connection.send(framing.frame(framing.INPUT, keys))
        return detach is not None

    def resize(self, connection: Connection) -> None:
        connection.send(framing.frame(framing.RESIZE, json.dumps(own_size()).encode()))

    def draw(self, unread: bytearray) -> Ending | None:
        # A snapshot has no limit of its own.
        for kind, payload in framing.take_frames(unread, longest=sys.maxsize):
            if kind == framing.OUTPUT:
                streams.write(self._without_wipe(payload) if WIPE in payload[:32] else payload)
                if switches := ALTERNATE_SCREEN.findall(payload):
                    self._on_alternate_screen = switches[-1] == b"h"
            elif kind == framing.ENDED:
                code = json.loads(payload)["exitCode"]
                return "the session has ended" + (f", with code {code}" if code else ""), 0
        return None

    def __enter__(self) -> "Viewer":
        streams.write(SAVE_TITLE)
        return self

    def __exit__(self, *_: object) -> None:
        # The terminal itself may be what has gone.
        with contextlib.suppress(OSError):
            streams.write(self._reset_modes() + RESTORE_TITLE)

    def _reset_modes(self) -> bytes:
        # Leaving the alternate screen when it isn't on would move the cursor.
        return RESET_MODES % (b"\x1b[?1049l" * self._on_alternate_screen)

    def _without_wipe(self, snapshot: bytes) -> bytes:
        """What the terminal showed before we came is scrolled away, not erased."""
        scroll = b"" if self._has_drawn else b"\n" * own_size().get("rows", 0)
        self._has_drawn = True
        return snapshot.replace(WIPE, self._reset_modes() + scroll + b"\x1b[H\x1b[J", 1)
