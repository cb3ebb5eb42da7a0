"""Prints the figures in docs/developing/screens.md: PYTHONPATH=tests .venv/bin/python -m screen.measure"""

import random
import time
import timeit

import psutil

from screen import corpus
from screen.compare import ENGINES, new_screen

SIZE = (120, 32)
PLAIN = (b"x" * 78 + b"\r\n") * 6000
COLOURED = b"".join(
    b"\x1b[32m%6d\x1b[m some text \x1b[1;34m%b\x1b[m %b\r\n" % (number, b"x" * 30, b"y" * 50)
    for number in range(6000)
)
AGENTS = b"".join(
    event
    for name in ("claude", "codex", "gemini", "opencode")
    for event in corpus.load(name)
    if isinstance(event, bytes)
)
STREAMS = {
    "plain text": PLAIN,
    "the agents' recordings": AGENTS,
    "random bytes": random.Random(0).randbytes(200_000),
    "CSI 65535 b": b"x\x1b[65535b" * 5000,
    "queries": b"\x1b[6n" * 10_000,
}


def seconds(action):
    return min(timeit.repeat(action, timer=time.process_time, number=1, repeat=9))


def megabytes():
    return psutil.Process().memory_info().rss / 1e6


def filled(engine, data):
    screen = new_screen(engine, *SIZE)
    screen.feed(data)
    return screen


def speed(engine, data):
    screen = new_screen(engine, *SIZE)
    reads = [data[at : at + 4096] for at in range(0, len(data), 4096)]
    return len(data) / 1e6 / seconds(lambda: [screen.feed(read) for read in reads])


def measure(engine):
    new_screen(engine)
    before = megabytes()
    screens = [filled(engine, COLOURED) for _ in range(10)]
    yield "memory, full", (megabytes() - before) / len(screens), "MB"
    for screen in screens:
        screen.pack()
    yield "memory, full, packed", (megabytes() - before) / len(screens), "MB"

    for name, data in STREAMS.items():
        yield f"feed, {name}", speed(engine, data), "MB/s"
    screen = filled(engine, COLOURED)
    for name, action in {
        "lines": screen.lines,
        "snapshot, plain": filled(engine, PLAIN).snapshot,
        "snapshot, coloured": screen.snapshot,
        "checkpoint": screen.checkpoint,
        "resize": lambda: screen.resize(230 - screen.cols, screen.rows),
    }.items():
        yield name, seconds(action) * 1000, "ms"


if __name__ == "__main__":
    for engine in ENGINES:
        for name, value, unit in measure(engine):
            print(f"{engine:8} {name:32} {value:7.2f} {unit}")
