import argparse
import json
import os
import sys

from callboard.frontends.cli.command import Run, adds_options, runs, shows
from callboard.frontends.cli.output import fitted, sessions
from callboard.frontends.wording import safe
from callboard.rpc.schema import Json
from callboard.system import streams

OTHER_SCREEN, OWN_SCREEN = "\x1b[?1049h\x1b[?25l", "\x1b[?25h\x1b[?1049l"
# Cleared and drawn as one, where the terminal can.
FRAME = "\x1b[?2026h\x1b[H\x1b[J{}\x1b[?2026l"


@adds_options("ls")
def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--watch", action="store_true", help="Print the list again whenever it changes.")


@runs("ls")
def run(run: Run) -> int:
    return Watch(run).follow() if run.given.watch else run.show(run.call())


@shows("ls")
def show(result: Json) -> str:
    return sessions(result["sessions"])


class Watch:
    """A terminal is redrawn in place. Anything else gets one list after another."""

    def __init__(self, run: Run) -> None:
        from callboard.rpc.feed import Rows

        self._run, self._rows, self._shown = run, Rows(), ""
        self._in_place = sys.stdout.isatty() and not run.given.json

    def follow(self) -> int:
        import signal

        from callboard.rpc.feed import follow

        if self._in_place:
            streams.on_resize(lambda: self._draw(again=True))
            signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
            self._write(OTHER_SCREEN)
        try:
            for event in follow(self._run.home, on_quiet=self._draw):
                self._rows.take(event)
        finally:
            if self._in_place:
                self._write(OWN_SCREEN)
        return 0

    def _draw(self, *, again: bool = False) -> None:
        if self._rows.is_known and ((text := self._text()) != self._shown or again):
            self._shown = text
            if self._in_place:
                self._write(FRAME.format("\n".join(_on_one_screen(text))))
            else:
                print(text, end="\n" if self._run.given.json else "\n\n", flush=True)

    def _text(self) -> str:
        rows = [
            row for row in self._rows.in_order() if self._run.params.get("all") or row["state"] != "ended"
        ]
        if self._run.given.json:
            return json.dumps({"sessions": rows}, ensure_ascii=False)
        lost = [safe(f"{scope} is stale: {reason}") for scope, reason in self._rows.stale.items()]
        return "\n".join([*map(fitted, lost), fitted(sessions(rows))])

    def _write(self, text: str) -> None:
        # Unbuffered, because a signal's handler may write too.
        streams.write(text.encode(errors="replace"))


def _on_one_screen(text: str) -> list[str]:
    lines, height = text.split("\n"), os.get_terminal_size(sys.stdout.fileno()).lines or 24
    return lines if len(lines) <= height else [*lines[: height - 1], f"… and {len(lines) - height + 1} more"]
