"""The process that reads transcripts and writes the index, so that no terminal waits for the GIL meanwhile.

It takes requests on its standard input, reports on its standard output, and ends when the sidecar does.
"""

import contextlib
import gc
import logging
import os
import sqlite3
import sys
import time
from pathlib import Path

import msgspec

from callboard.history import schema
from callboard.history.index import Index
from callboard.history.messages import CatchUp, Follow, Rebuild, Report, Request, Root
from callboard.history.writer import Writer
from callboard.system import daemons, files, streams

# In seconds: how long changes gather, how long it reads before it commits and listens, and its pause after
# the disk has refused.
GATHER = 0.25
LONGEST_GATHER = 2
READ_SECONDS = 0.2
RETRY_AFTER = 30
# How many times its work it rests, when nothing waits.
REST = 10
# A backlog of so many bytes is read before anyone is answered.
SHORT_BACKLOG = 48 << 20


class Indexer:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._roots: list[Root] = []
        self._writer: Writer | None = None
        self._index: Index | None = None
        self._asked: list[CatchUp] = []
        self._was_asked = False
        self._input, self._reported = b"", Report()
        self._retry_at = 0.0

    def run(self) -> None:
        pause = GATHER
        while self._listen(0 if self._reported.is_busy else pause):
            began = time.process_time()
            if not self._roots or (time.monotonic() < self._retry_at and not self._asked):
                continue
            try:
                report = self._work()
            except sqlite3.Error as error:
                report = self._recover(error)
            if report != self._reported:
                sys.stdout.buffer.write(msgspec.json.encode(report) + b"\n")
                sys.stdout.buffer.flush()
            self._reported = msgspec.structs.replace(report, answers=[], changed=[])
            # Looking into a large database that changes all the time must not take a whole core.
            pause = min(max(GATHER, REST * (time.process_time() - began)), LONGEST_GATHER)

    def _listen(self, seconds: float) -> bool:
        """Takes in requests. Returns whether the sidecar is still there."""
        self._was_asked = False
        if not streams.has_input(seconds):
            return True
        content = streams.read()
        *lines, self._input = (self._input + content).split(b"\n")
        for line in lines:
            match msgspec.json.decode(line, type=Request):
                case Follow(roots=roots):
                    self._roots, self._index = roots, None
                case CatchUp() as request:
                    self._asked.append(request)
                    self._was_asked = True
                case Rebuild():
                    self._discard()
        return bool(content)

    def _work(self) -> Report:
        if self._writer and not self._path.exists():
            self._discard()
        self._writer = self._writer or Writer(schema.for_writing(self._path))
        index = self._index = self._index or Index(self._writer, self._roots)
        index.notice_changes(is_awaited=self._was_asked)
        # With a long backlog, a search is answered at once, from what has been read.
        if not self._answerable(index):
            index.read(
                [key for request in self._asked for key in index.waits(request.conversation)], READ_SECONDS
            )
        report = index.report()
        report.answers = self._answerable(index)
        self._asked = [request for request in self._asked if request.id not in report.answers]
        return report

    def _answerable(self, index: Index) -> list[int]:
        if 0 < index.backlog <= SHORT_BACKLOG:
            return []
        return [request.id for request in self._asked if not index.waits(request.conversation)]

    def _recover(self, error: sqlite3.Error) -> Report:
        if schema.is_damage(error):
            logging.warning("The index was damaged (%s), and is built again.", error)
            self._discard()
            return Report(is_busy=True)
        self._close()
        answers, self._asked = [request.id for request in self._asked], []
        self._retry_at = time.monotonic() + RETRY_AFTER
        return Report(
            answers, warnings=[f"History is not up to date: {self._path} can't be written ({error})."]
        )

    def _close(self) -> None:
        if self._writer:
            self._writer.close()
        self._writer = self._index = None

    def _discard(self) -> None:
        self._close()
        schema.discard(self._path)


def main() -> int:
    logging.basicConfig(format="%(message)s")
    path = Path(sys.argv[2])
    os.umask(0o077)
    # The last sidecar's indexer may still run, so this one waits for the lock.
    with Path(f"{path}.lock").open("a") as lock, contextlib.suppress(BrokenPipeError):
        files.lock(lock)
        daemons.lower_priority()
        # Parsing makes millions of objects, and no cycles.
        gc.freeze()
        gc.set_threshold(50_000)
        Indexer(path).run()
    return 0
