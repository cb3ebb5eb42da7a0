"""Plays output to a `Screen` and to xterm.js, and compares what a viewer would see."""

import random
from collections.abc import Iterator

from callboard.terminal.screen import Screen, Theme
from screen.corpus import Event
from support.xterm import View, Xterm

ENGINES = ["ghostty", "pyte"]


def new_screen(engine, cols=80, rows=24, **options) -> Screen:
    return Screen(cols, rows, engine=engine, theme=Theme(), **options)


def attached(xterm: Xterm, screen: Screen) -> View:
    """What a viewer that attaches now would show."""
    xterm.open(screen.cols, screen.rows)
    xterm.write(screen.snapshot())
    return xterm.view()


def aspects(view: View) -> dict[str, object]:
    rows = view.primary + (view.alternate or [])
    return {
        "text": view.lines,
        "cursor": view.cursor,
        # A snapshot is a whole frame, even in the middle of one of the program's.
        "modes": view.modes | {"synchronizedOutputMode": False},
        "title": view.title,
        "pending wrap": view.pending_wrap,
        "history": [row.text for row in view.primary],
        "looks": [row.looks for row in rows],
        "links": [row.links for row in rows],
        "wraps": [row.continues for row in rows],
    }


def differences(actual: View, expected: View) -> dict[str, str]:
    """For each aspect that differs, the first place where it does."""
    found = {}
    for (name, ours), theirs in zip(aspects(actual).items(), aspects(expected).values(), strict=True):
        if ours != theirs:
            found[name] = _first_difference(ours, theirs)
    return found


def _first_difference(ours, theirs) -> str:
    if isinstance(ours, dict):
        return ", ".join(
            f"{key} is {ours[key]}, not {theirs[key]}" for key in ours if ours[key] != theirs[key]
        )
    if isinstance(ours, list):
        for row, (one, other) in enumerate(zip(ours, theirs, strict=False)):
            if one != other:
                return f"row {row} of {len(ours)}/{len(theirs)} is {one!r}, not {other!r}"
        return f"{len(ours)} rows, not {len(theirs)}"
    return f"{ours!r}, not {theirs!r}"


def cut(events: list[Event], count: int, seed: str) -> Iterator[Event | None]:
    """The events, with None at `count` random bytes, after each resize, and at the end."""
    total = sum(len(event) for event in events if isinstance(event, bytes))
    cuts = sorted(random.Random(seed).sample(range(1, total), count), reverse=True)
    offset = 0
    for event in events:
        if not isinstance(event, bytes):
            yield from (event, None)
            continue
        while cuts and cuts[-1] <= offset + len(event):
            size = cuts.pop() - offset
            yield from (event[:size], None)
            event, offset = event[size:], offset + size
        yield event
        offset += len(event)
    yield None
